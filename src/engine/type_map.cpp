#include "redkite/engine/type_map.hpp"

#include <utility>

namespace rk {

size_t TypeMap::next_index() {
  static size_t count = 0;
  return count++;
}

void TypeMap::adopt(size_t index, void* object, void (*destroy)(void*)) {
  if (by_type_.size() <= index) by_type_.resize(index + 1);
  by_type_[index] = object;
  held_.push_back({index, destroy});
}

void TypeMap::clear() {
  while (!held_.empty()) {
    const Held last = held_.back();
    held_.pop_back();
    last.destroy(std::exchange(by_type_[last.index], nullptr));
  }
}

}  // namespace rk
