// Lets objects and standard containers keep stored data in the slabs, where compaction can move it and give
// its pages back. Mimalloc would hold on to a page for the sake of one object.
#pragma once

#include <functional>
#include <iterator>
#include <map>
#include <vector>

#include "redkite/base/memory/memory.hpp"
#include "redkite/storage/relocator.hpp"

namespace rk {

template <class T>
struct ChunkAllocator {
  using value_type = T;

  ChunkAllocator() = default;
  template <class Other>
  explicit ChunkAllocator(ChunkAllocator<Other> /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(memory::chunks.allocate(count * sizeof(T))); }
  void deallocate(T* block, size_t count) { memory::chunks.release(block, count * sizeof(T)); }
  bool operator==(const ChunkAllocator&) const = default;
};

template <class T>
using ChunkVector = std::vector<T, ChunkAllocator<T>>;
template <class Key, class T>
using ChunkMap = std::map<Key, T, std::less<>, ChunkAllocator<std::pair<const Key, T>>>;

// A base for classes whose `new` should go there too.
struct InChunks {
  // NOLINTNEXTLINE(misc-new-delete-overloads): its partner is the sized delete.
  static void* operator new(size_t size) { return memory::chunks.allocate(size); }
  static void operator delete(void* block, size_t size) { memory::chunks.release(block, size); }
};

// These two move a container's own blocks, and not what its elements point to.
template <class T>
void relocate(Relocator& relocator, ChunkVector<T>& vector) {
  if (!relocator.wants(vector.data(), vector.capacity() * sizeof(T))) return;
  vector = ChunkVector<T>(std::make_move_iterator(vector.begin()), std::make_move_iterator(vector.end()));
}

template <class Key, class T>
void relocate(Relocator& relocator, ChunkMap<Key, T>& map) {
  for (auto element = map.begin(); element != map.end();) {
    const auto current = element++;
    relocator.for_each(1, [&](size_t) {
      if (!relocator.wants(&*current, sizeof *current)) return;
      const auto node = map.extract(current);
      map.emplace_hint(element, std::move(node.key()), std::move(node.mapped()));
    });
  }
}

}  // namespace rk
