#include "redkite/types/garbage.hpp"

#include <deque>

namespace rk::garbage {
namespace {

struct Queued {
  std::unique_ptr<Garbage> item;
  size_t objects;
};

// Never destroyed: exit should not wait for millions of frees.
std::deque<Queued>& queue = *new std::deque<Queued>;
size_t pending = 0;
uint64_t collected = 0;

}  // namespace

void add(std::unique_ptr<Garbage> item, size_t objects) {
  queue.push_back({std::move(item), objects});
  pending += objects;
}

bool collect_some() {
  if (!queue.empty() && queue.front().item->release_some()) {
    const Queued done = std::move(queue.front());
    queue.pop_front();
    pending -= done.objects;
    collected += done.objects;
  }
  return !queue.empty();
}

size_t pending_objects() { return pending; }

uint64_t collected_objects() { return collected; }

}  // namespace rk::garbage
