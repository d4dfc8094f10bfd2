// Takes a block of the heap into and out of heap::used_bytes, without allocating or freeing it.
#pragma once

#include <cstddef>

namespace rk::heap {

// Ends the process if the block is null; `size` is for that message.
void* count(void* block, size_t size);
// Returns the block's size.
size_t uncount(void* block);

}  // namespace rk::heap
