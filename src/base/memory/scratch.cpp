#include "redkite/base/memory/scratch.hpp"

#include <malloc.h>
#include <unistd.h>

#include "redkite/base/check.hpp"
#include "redkite/base/memory/heap.hpp"

namespace rk::memory {
namespace {

// The totals are not atomic. The loop runs on the process's first thread.
size_t& buffer_bytes() {
  RK_DCHECK(gettid() == getpid());
  return transient_bytes(Transient::kBuffers);
}

}  // namespace

void* allocate_buffer(size_t size) { return resize_buffer(nullptr, size); }

// These count a block's usable size, as the heap does, so that the count of data does not move by a byte.
void* resize_buffer(void* block, size_t size) {
  buffer_bytes() -= malloc_usable_size(block);
  block = heap::reallocate(block, size);
  buffer_bytes() += malloc_usable_size(block);
  return block;
}

void release_buffer(void* block) {
  buffer_bytes() -= malloc_usable_size(block);
  heap::release_without_stalling(block);
}

size_t heap_bytes_of(const std::string& text) {
  const bool is_inline = text.capacity() <= std::string().capacity();
  return is_inline ? 0 : malloc_usable_size(const_cast<char*>(text.data()));
}

}  // namespace rk::memory
