#include "base/memory/huge_pages.hpp"

#include <atomic>

#include <linux/mman.h>
#include <sys/mman.h>

#include "redkite/base/worker.hpp"

namespace rk::huge_pages {
namespace {

constinit std::atomic<int> unfinished = 0;

void ask_for(char* start, bool touch) {
  static Worker worker;
  madvise(start, kBytes, MADV_HUGEPAGE);  // Here, so that a later `forbid` always wins.
  ++unfinished;
  worker.post([start, touch] {
    if (touch) start[kBytes - 1] = 0;
    madvise(start, kBytes, MADV_COLLAPSE);  // A touch alone gives a small page beside other small ones.
    --unfinished;
  });
}

}  // namespace

void forbid(char* start, size_t bytes) { madvise(start, bytes, MADV_NOHUGEPAGE); }

void bring_in(char* start) { ask_for(start, true); }

void assemble(char* start) { ask_for(start, false); }

bool busy() { return unfinished > 0; }

}  // namespace rk::huge_pages
