#include "base/memory/huge_pages.hpp"

#include <atomic>

#include <linux/mman.h>
#include <sys/mman.h>

#include "redkite/base/worker.hpp"

namespace rk::huge_pages {
namespace {

constinit std::atomic<int> unfinished = 0;

enum class Content { kNone, kInUse };

void ask_for(char* start, Content content) {
  static Worker worker;
  madvise(start, kBytes, MADV_HUGEPAGE);  // Here, so that a later `forbid` always wins.
  ++unfinished;
  worker.post([start, content] {
    if (content == Content::kNone) start[kBytes - 1] = 0;
    madvise(start, kBytes, MADV_COLLAPSE);  // A touch alone gives a small page beside other small ones.
    --unfinished;
  });
}

}  // namespace

void forbid(char* start, size_t bytes) { madvise(start, bytes, MADV_NOHUGEPAGE); }

void bring_in(char* start) { ask_for(start, Content::kNone); }

void assemble(char* start) { ask_for(start, Content::kInUse); }

bool busy() { return unfinished > 0; }

}  // namespace rk::huge_pages
