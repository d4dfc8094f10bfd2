// The process's memory as a whole.
#pragma once

#include <cstddef>

#include "redkite/base/heap.hpp"
#include "redkite/base/slab.hpp"

namespace rk::memory {

// Keyspace entries only. Compaction moves them.
inline constinit Slab entries;
// Everything else that holds data: table segments, members, chunks and tree nodes. These stay where they are.
inline constinit Slab chunks;

// What INFO reports as used_memory, and what maxmemory limits.
inline size_t used_bytes() { return heap::used_bytes() + entries.live_bytes() + chunks.live_bytes(); }

size_t resident_bytes();

// Gives a few of the slabs' empty pages back to the kernel. Returns whether more are waiting.
bool return_some_pages();

}  // namespace rk::memory
