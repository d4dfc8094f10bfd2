#include "redkite/base/memory/heap.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>

#include <malloc.h>
#ifdef REDKITE_MIMALLOC
#include <mimalloc.h>
#endif

#include "base/memory/heap_count.hpp"
#include "redkite/base/worker.hpp"

namespace rk::heap {
namespace {

constexpr size_t kSlowToFreeBytes = size_t{8} << 20;

constinit std::atomic<size_t> used = 0;
constinit thread_local uint64_t allocations = 0;

}  // namespace

void* count(void* block, size_t size) {
  if (block == nullptr) {
    std::fprintf(stderr, "redkite: out of memory while allocating %zu bytes\n", size);  // Logging allocates.
    std::abort();
  }
  used.fetch_add(malloc_usable_size(block), std::memory_order_relaxed);
  ++allocations;
  return block;
}

size_t uncount(void* block) {
  const size_t size = malloc_usable_size(block);
  used.fetch_sub(size, std::memory_order_relaxed);
  return size;
}

void* allocate(size_t size) { return count(std::malloc(size), size); }

void* allocate(size_t size, std::align_val_t alignment) {
  const auto step = static_cast<size_t>(alignment);
  return count(std::aligned_alloc(step, (size + step - 1) / step * step), size);
}

void* reallocate(void* block, size_t size) {
  uncount(block);
  return count(std::realloc(block, std::max<size_t>(size, 1)), size);
}

void* allocate_uncounted(size_t size) {
  void* block = allocate(size);
  uncount(block);
  return block;
}

void release(void* block) {
  uncount(block);
  std::free(block);
}

void release_without_stalling(void* block) {
  if (uncount(block) < kSlowToFreeBytes) return std::free(block);
  static Worker worker;
  worker.post([block] { std::free(block); });
}

void trim() {
#ifdef REDKITE_MIMALLOC
  mi_collect(true);
#endif
}

void count_foreign(ptrdiff_t bytes) { used.fetch_add(bytes, std::memory_order_relaxed); }

size_t used_bytes() { return used.load(std::memory_order_relaxed); }

uint64_t allocation_count() { return allocations; }

}  // namespace rk::heap

void* operator new(size_t size) { return rk::heap::allocate(size); }
void* operator new[](size_t size) { return rk::heap::allocate(size); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return rk::heap::allocate(size); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept { return rk::heap::allocate(size); }
void operator delete(void* block) noexcept { rk::heap::release(block); }
void operator delete[](void* block) noexcept { rk::heap::release(block); }
void operator delete(void* block, size_t) noexcept { rk::heap::release(block); }
void operator delete[](void* block, size_t) noexcept { rk::heap::release(block); }

// For types that are aligned to more than malloc promises.
void* operator new(size_t size, std::align_val_t to) { return rk::heap::allocate(size, to); }
void* operator new[](size_t size, std::align_val_t to) { return rk::heap::allocate(size, to); }
void* operator new(size_t size, std::align_val_t to, const std::nothrow_t&) noexcept {
  return rk::heap::allocate(size, to);
}
void* operator new[](size_t size, std::align_val_t to, const std::nothrow_t&) noexcept {
  return rk::heap::allocate(size, to);
}
void operator delete(void* block, std::align_val_t) noexcept { rk::heap::release(block); }
void operator delete[](void* block, std::align_val_t) noexcept { rk::heap::release(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { rk::heap::release(block); }
void operator delete[](void* block, size_t, std::align_val_t) noexcept { rk::heap::release(block); }
