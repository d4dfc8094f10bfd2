// The general allocator, counted. Operator new goes through it too. Any thread may use it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

namespace rk::heap {

// These never return null: running out of memory ends the process.
void* allocate(size_t size);
void* allocate(size_t size, std::align_val_t alignment);
void* reallocate(void* block, size_t size);
// Its block is not in `used_bytes`, and goes back through std::free.
void* allocate_uncounted(size_t size);

void release(void* block);
// For stored data. Unmapping a huge block takes milliseconds, so a helper thread does that.
void release_without_stalling(void* block);

// Gives free memory back to the kernel. Left alone, mimalloc does that only in the course of later calls.
void trim();

// Counts memory that a library has taken from malloc, or with a negative number has given back.
void count_foreign(ptrdiff_t bytes);

size_t used_bytes();
// How many blocks the calling thread has asked for.
uint64_t allocation_count();

}  // namespace rk::heap
