// The allocator for stored data: fine size classes, no header per block, and pages that can be emptied and
// given back. Only for the loop's thread. The caller remembers each block's size.
//
// A block is aligned to the largest power of two, up to 16, that divides its size, or else to its slab's
// size step. Blocks over kLargestSlot come from the heap and are aligned to 16.
//
// A page serves one size class. Compaction closes sparse pages, so that nothing new goes there, and then has
// the blocks' owners move them out:
//
//   full <---> open ---- close_sparse_page ----> closed ---- its last block is released ----> given back
//               ^                                  |
//               +----------- reopen_page ----------+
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

  // The size of every block must be a multiple of `size_step`.
  constexpr explicit Slab(size_t size_step = 1) : size_step_(size_step) {}

  // The bytes that a block of this size really takes. Sizes with the same answer are interchangeable.
  static size_t good_size(size_t size);
  // What to ask for, to hold a Header and at least `capacity` bytes after it without wasting part of a slot.
  template <class Header>
  static size_t size_with_header(size_t capacity) {
    // A slab aligns a block only as well as its size.
    const size_t wanted =
        (sizeof(Header) + capacity + alignof(Header) - 1) / alignof(Header) * alignof(Header);
    return wanted <= kLargestSlot ? good_size(wanted) : wanted;
  }

  void* allocate(size_t size);
  void release(void* block, size_t size);
  // Keeps the leading bytes, like realloc. A block that has to move gets up to `spare_bytes` to grow into.
  void* resize(void* block, size_t old_size, size_t new_size, size_t spare_bytes = 0);
  // Like good_size, but with the block's spare bytes.
  static size_t size_taken(const void* block, size_t size);

  size_t live_bytes() const { return live_bytes_; }
  size_t held_bytes() const { return held_bytes_; }
  // About what compaction could give back. It looks at every size class.
  size_t reclaimable_bytes() const;
  size_t slack_bytes() const { return held_bytes_ - live_bytes_; }
  bool is_sparse() const { return slack_bytes() > live_bytes_ / 16 + kToleratedSlackBytes; }

  // Closes a page whose blocks fit into the other pages of its class. Returns false if there is none.
  bool close_sparse_page() { return close_sparsest_page() != nullptr; }
  // Whether this block of any slab lies in a closed page. `size` is as for `release`.
  static bool should_move(const void* block, size_t size);
  bool has_closed_pages() const { return closed_ != nullptr; }
  // Gives up on one closed page. There must be one.
  void reopen_page() { reopen(closed_); }

  // All of the above for one page, where a block's owner can be found from the block.
  // Offers each block of one sparse page to `relocate`, which should allocate a copy and release the block.
  // Returns whether that freed the page.
  bool evacuate_page(FunctionRef<void(void* block)> relocate);
  // That leaves each class with up to a page unused, which adds up with values of many sizes. This finds the
  // next class that has more than `tolerated_bytes` of that resident, moves its blocks together in the same
  // way, and gives the unused end of its last page to the kernel.
  void tighten_a_class(size_t tolerated_bytes, FunctionRef<void(void* block)> relocate);

  void check_invariants() const;

 private:
  static constexpr size_t kToleratedSlackBytes = size_t{2} << 20;

  struct SizeClass {
    Page* with_room = nullptr;  // A ring of its open pages; allocation uses this one until it is full.
    // The free slots of those pages, less the blocks that have yet to move out of closed ones.
    ptrdiff_t spare_slots = 0;
  };

  Page* add_page(size_t class_index);
  void drop_page(Page* page);
  Page* close_sparsest_page();
  void close(Page* page);
  void reopen(Page* page);
  bool evacuate(Page* page, FunctionRef<void(void* block)> relocate);

  size_t size_step_;
  std::array<SizeClass, kMaxClasses> classes_{};
  size_t live_bytes_ = 0;
  size_t held_bytes_ = 0;
  Page* closed_ = nullptr;  // A ring.
  size_t last_tightened_ = 0;
};

}  // namespace rk
