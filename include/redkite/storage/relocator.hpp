// Helps a Box to move its blocks out of the pages of memory::chunks that compaction has closed.
//
// A box goes through all of its parts in `Box::compact`, and does not keep track of how far it got. It
// presents them as runs of units, and the relocator skips the units that earlier calls have done, and stops
// when a step's worth of work is spent:
//
//   void compact(Relocator& relocator) override {
//     relocator.for_each(pages_.size(), [&](size_t i) { pages_[i] = relocator.move(pages_[i], kPageBytes);
//     });
//   }
//
// The box may change between calls. Then some units are seen twice, or wait for the next pass.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>

#include "redkite/base/memory/memory.hpp"

namespace rk {

class Relocator {
 public:
  // Calls visit(index) for some indexes below `count`. A unit should be at most about a hundred blocks.
  void for_each(size_t count, auto visit) {
    size_t index = std::min(count, to_skip_);
    to_skip_ -= index;
    for (; index < count && !stopped_ && (has_budget() || !has_advanced_); ++index) {
      has_advanced_ = true;
      work_ += kWorkPerLook;
      visit(index);
    }
    if (!stopped_) units_done_ += index;
    stopped_ |= index < count;
  }

  // Whether the caller should replace this block of memory::chunks with a new one. `block` may point anywhere
  // into it.
  bool wants(const void* block, size_t size) {
    if (to_skip_ > 0 || stopped_) return false;  // An earlier call has seen it, or a later one will.
    const bool wanted = block != nullptr && Slab::should_move(block, size);
    work_ += kWorkPerLook + (wanted ? kWorkPerMove + size : 0);
    ++(wanted ? moved_blocks : unmoved_blocks);
    return wanted;
  }
  // For a block of plain bytes that nothing else points to. Gives its address from now on.
  template <class T>
  [[nodiscard]] T* move(T* block, size_t size) {
    if (!wants(block, size)) return block;
    void* moved = std::memcpy(memory::chunks.allocate(size), block, size);
    memory::chunks.release(block, size);
    return static_cast<T*>(moved);
  }

  // The rest is for the Compactor.
  bool has_budget() const { return work_ < kWorkPerStep; }
  void start_box(size_t units_done) {
    to_skip_ = units_done;
    units_done_ = 0;
    stopped_ = has_advanced_ = false;
  }
  // What to give start_box next time, unless the box is finished.
  std::optional<size_t> resume_at() const { return stopped_ ? std::optional(units_done_) : std::nullopt; }

  size_t moved_blocks = 0;
  size_t unmoved_blocks = 0;

 private:
  // Work is counted in bytes that could be copied in the same time. A step comes to about 50 microseconds.
  static constexpr size_t kWorkPerLook = 128;
  static constexpr size_t kWorkPerMove = 512;
  static constexpr size_t kWorkPerStep = size_t{256} * 1024;

  size_t work_ = 0;
  size_t to_skip_ = 0;
  size_t units_done_ = 0;
  bool stopped_ = false;
  bool has_advanced_ = false;  // Each call of a box does at least one unit, so that a pass always ends.
};

}  // namespace rk
