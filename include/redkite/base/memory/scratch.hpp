// Containers for what a request needs only while it runs. Only for the loop's thread.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "redkite/base/memory/transient.hpp"

namespace rk::memory {

// Blocks that count as Transient::kBuffers.
void* allocate_buffer(size_t size);
void* resize_buffer(void* block, size_t size);
void release_buffer(void* block);

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U>
  explicit BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  T* allocate(size_t count) { return static_cast<T*>(allocate_buffer(count * sizeof(T))); }
  void deallocate(T* block, size_t /*count*/) { release_buffer(block); }
  bool operator==(const BufferAllocator&) const = default;
};

// A vector whose storage is not data, and so causes no eviction.
template <class T>
using TransientVector = std::vector<T, BufferAllocator<T>>;

// Empties a vector or string that is reused from one request to the next. It keeps its storage only if that
// is small, so that usual requests do not allocate and a large one leaves nothing behind.
template <class Container>
void reset_scratch(Container& container) {
  constexpr size_t kMostBytesKept = size_t{16} * 1024;
  if (container.capacity() * sizeof(typename Container::value_type) > kMostBytesKept) [[unlikely]] {
    Container().swap(container);
  }
  container.clear();
}

// Calls reset_scratch at the end of a scope.
template <class Container>
class [[nodiscard]] ScratchScope {
 public:
  explicit ScratchScope(Container& container) : container_(container) {}
  ScratchScope(const ScratchScope&) = delete;
  ~ScratchScope() { reset_scratch(container_); }

 private:
  Container& container_;
};

// An unordered map keeps its buckets when it empties. This frees them, but ends the life of its iterators.
template <class Map>
void shrink_if_sparse(Map& map) {
  constexpr size_t kMostBucketsKept = 2048;
  if (map.bucket_count() > kMostBucketsKept && map.size() < map.bucket_count() / 8) map.rehash(0);
}

// What a string takes beyond its own object.
size_t heap_bytes_of(const std::string& text);

// About what a node of a standard map or list takes, with the pointer that leads to it.
template <class Element>
inline constexpr size_t kNodeBytes = sizeof(Element) + 2 * sizeof(void*);

}  // namespace rk::memory
