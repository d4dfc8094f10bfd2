// Stored blocks that are too large for a slab. Mimalloc would keep a freed one resident, for as long as a
// neighbour lives or nothing else is asked of it. So freed blocks wait here to be used again, and those left
// over lose their memory before it gets them. Waiting blocks do not count as used. Only for the loop's
// thread.
#pragma once

#include <cstddef>

namespace rk::spare_blocks {

// The bytes that a block of this size takes.
size_t rounded_to_class(size_t size);

void* allocate(size_t size);
void release(void* block, size_t size);
// Keeps the leading bytes, like realloc.
void* resize(void* block, size_t old_size, size_t new_size);

// Gives a few blocks back to the kernel, until only `kept_bytes` wait. Returns whether more should go.
bool return_some(size_t kept_bytes = 0);

}  // namespace rk::spare_blocks
