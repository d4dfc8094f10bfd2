// Buffers that the loop hands to a helper thread. The loop cannot know when one is freed, so the heap does
// not count them. The loop does, as used and transient in one step, and so none of them ever passes for data.
#pragma once

#include <cstdlib>
#include <string>

#include "redkite/base/memory/heap.hpp"
#include "redkite/base/memory/transient.hpp"

namespace rk::memory {

template <class T>
struct UncountedAllocator {
  using value_type = T;

  T* allocate(size_t count) { return static_cast<T*>(heap::allocate_uncounted(count * sizeof(T))); }
  void deallocate(T* block, size_t /*count*/) { std::free(block); }
  bool operator==(const UncountedAllocator&) const = default;
};

using HelperBuffer = std::basic_string<char, std::char_traits<char>, UncountedAllocator<char>>;

// What some HelperBuffers take, as far as the loop knows. Only for the loop's thread.
class HelperBufferBytes {
 public:
  HelperBufferBytes() = default;
  HelperBufferBytes(const HelperBufferBytes&) = delete;
  ~HelperBufferBytes() { set(0); }

  void set(size_t bytes) {
    heap::count_foreign(static_cast<ptrdiff_t>(bytes - transient_.get()));
    transient_.set(bytes);
  }

 private:
  TransientBytes transient_{Transient::kBuffers};
};

}  // namespace rk::memory
