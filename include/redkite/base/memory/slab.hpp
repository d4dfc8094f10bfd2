// The allocator for stored data: fine size classes, no header per block, and pages that can be emptied and
// given back. Only for the loop's thread. The caller remembers each block's size.
//
// A block is aligned to the largest power of two, up to 64, that divides its size. Blocks over kLargestSlot
// come from the heap and are aligned to 16.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "redkite/base/function_ref.hpp"

namespace rk {

struct Page;

class Slab {
 public:
  static constexpr size_t kLargestSlot = size_t{16} * 1024;
  static constexpr size_t kMaxClasses = 200;

  // The bytes that a block of this size really takes. Sizes with the same answer are interchangeable.
  static size_t good_size(size_t size);

  void* allocate(size_t size);
  void release(void* block, size_t size);
  // Keeps the leading bytes, like realloc. A block that has to move gets up to `spare_bytes` to grow into.
  void* resize(void* block, size_t old_size, size_t new_size, size_t spare_bytes = 0);
  // Like good_size, but with the block's spare bytes.
  static size_t size_taken(const void* block, size_t size);

  size_t live_bytes() const { return live_bytes_; }
  size_t held_bytes() const { return held_bytes_; }
  bool is_sparse() const { return held_bytes_ - live_bytes_ > live_bytes_ / 16 + kToleratedSlackBytes; }

  // Offers each block of one sparse page to `relocate`, which should allocate a copy and release the block.
  // Returns whether that freed the page.
  bool evacuate_page(FunctionRef<void(void* block)> relocate);

 private:
  static constexpr size_t kToleratedSlackBytes = size_t{2} << 20;

  struct SizeClass {
    Page* with_room = nullptr;  // A ring; allocation uses this page until it is full.
    size_t free_slots = 0;
  };

  Page* add_page(size_t class_index);
  void drop_page(Page* page);
  Page* sparsest_page();

  std::array<SizeClass, kMaxClasses> classes_{};
  size_t live_bytes_ = 0;
  size_t held_bytes_ = 0;
  Page* evacuating_ = nullptr;
};

}  // namespace rk
