// Lets a standard container keep stored data in the slabs, which give back what it outgrows. Mimalloc would
// hold on to it.
#pragma once

#include "redkite/base/memory/memory.hpp"

namespace rk {

template <class T>
struct ChunkAllocator {
  using value_type = T;

  T* allocate(size_t count) { return static_cast<T*>(memory::chunks.allocate(count * sizeof(T))); }
  void deallocate(T* block, size_t count) { memory::chunks.release(block, count * sizeof(T)); }
  bool operator==(const ChunkAllocator&) const = default;
};

}  // namespace rk
