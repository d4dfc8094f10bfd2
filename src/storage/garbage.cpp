#include "redkite/storage/garbage.hpp"

#include <cstdlib>
#include <deque>

#include "redkite/base/memory/memory.hpp"
#include "redkite/base/memory/transient.hpp"

namespace rk::garbage {
namespace {

struct Queued {
  std::unique_ptr<Garbage> item;
  size_t objects;
  memory::TransientBytes bytes;
};

// Never destroyed: exit should not wait for millions of frees.
std::deque<Queued>& queue = *new std::deque<Queued>;
size_t pending = 0;
uint64_t collected = 0;
size_t ceiling_bytes = 0;
size_t slab_ceiling_bytes = 0;

// The leak checker cannot follow a table's 48-bit addresses, so it would report whatever is still queued.
void empty_before_leak_check() {
#ifdef __SANITIZE_ADDRESS__
  [[maybe_unused]] static const int once = std::atexit([] {
    while (collect_some()) {
    }
  });
#endif
}

}  // namespace

void add(std::unique_ptr<Garbage> item, size_t objects, size_t bytes) {
  empty_before_leak_check();
  constexpr size_t kSlackBytes = size_t{16} << 20;
  if (queue.empty()) {
    ceiling_bytes = memory::used_bytes() + kSlackBytes;
    slab_ceiling_bytes = memory::slab_bytes() + kSlackBytes;
  }
  queue.push_back({std::move(item), objects, memory::TransientBytes(memory::Transient::kGarbage, bytes)});
  pending += objects;
}

bool collect_some() {
  if (queue.empty()) return false;
  const memory::FreedData freed;
  const bool emptied = queue.front().item->release_some();
  queue.front().bytes.subtract(freed.bytes());
  if (emptied) {
    const Queued done = std::move(queue.front());
    queue.pop_front();
    pending -= done.objects;
    collected += done.objects;
  }
  return !queue.empty();
}

// Making small blocks takes as long as freeing them, so a command pays for those in full. One huge block is
// quick to make, and freeing its worth of small ones would stall everyone.
void keep_pace() {
  constexpr int kStepsForHugeBlocks = 4;
  for (int steps = 0; pending > 0 && memory::used_bytes() > ceiling_bytes; ++steps) {
    if (steps >= kStepsForHugeBlocks && memory::slab_bytes() <= slab_ceiling_bytes) return;
    collect_some();
  }
}

size_t pending_objects() { return pending; }

uint64_t collected_objects() { return collected; }

}  // namespace rk::garbage
