// The chunks of a long list in order, and which elements each holds.
//
// Elements are numbered from an arbitrary origin, and a change renumbers and moves only the slots between it
// and the nearer end. So work at either end takes constant time, and finding an index is a binary search.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "types/common/chunk_allocator.hpp"

namespace rk {

struct Chunk;

class ChunkIndex {
 public:
  struct Slot {
    Chunk* chunk;
    int64_t start : 56;
    uint64_t count : 8;
  };

  size_t size() const { return size_; }
  size_t element_count() const { return element_count_; }
  size_t memory_bytes() const { return storage_.capacity() * sizeof(Slot); }

  std::span<const Slot> slots() const { return {storage_.data() + head_, size_}; }
  const Slot& operator[](size_t at) const { return storage_[head_ + at]; }
  Slot& operator[](size_t at) { return storage_[head_ + at]; }

  // The slot that holds an element; the last slot if `index` is element_count().
  size_t find(size_t index) const;
  size_t first_index_of(size_t at) const { return (*this)[at].start - (*this)[0].start; }

  // Adds a slot of no elements.
  void insert(size_t at, Chunk* chunk);
  // Call after changing the counts of the slots in [first, last). Drops those whose chunk is now null.
  void reindex(size_t first, size_t last);
  // Moves its own block, and not the chunks.
  void compact(Relocator& relocator) { relocate(relocator, storage_); }

 private:
  size_t drop_vacant(size_t first, size_t last);
  void recentre();

  ChunkVector<Slot> storage_;
  size_t head_ = 0;
  size_t size_ = 0;
  size_t element_count_ = 0;
};

}  // namespace rk
