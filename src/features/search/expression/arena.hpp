// Memory for the texts and arrays that values point to. It is freed all at once, and moving the arena leaves
// it where it is.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace rk::search::expression {

class Arena {
 public:
  // Uninitialised.
  template <class T>
  std::span<T> allocate(size_t count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= kAlignment);
    const size_t size = (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    if (size > room_.size()) add_block(size);
    char* start = room_.data();
    room_ = room_.subspan(size);
    return {reinterpret_cast<T*>(start), count};
  }

  // Keeps the latest block, so that an arena that is cleared for each row soon stops allocating.
  void clear() {
    if (blocks_.size() > 1) drop_old_blocks();
    room_ = latest_;
  }

  size_t bytes() const { return bytes_; }

 private:
  static constexpr size_t kAlignment = 8;

  void add_block(size_t least_size);
  void drop_old_blocks();

  std::vector<std::unique_ptr<char[]>> blocks_;
  std::span<char> latest_;
  std::span<char> room_;  // The unused end of the latest block.
  size_t bytes_ = 0;
};

}  // namespace rk::search::expression
