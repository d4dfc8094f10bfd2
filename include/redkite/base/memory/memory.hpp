// The process's memory as a whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "redkite/base/memory/heap.hpp"
#include "redkite/base/memory/slab.hpp"
#include "redkite/base/memory/transient.hpp"

namespace rk::memory {

// Keyspace entries only. Compaction moves them.
inline constinit Slab entries;
// Tables' segments only. Compaction moves them too.
inline constinit Slab segments{64};
// Everything else that holds data: members, chunks and tree nodes. These stay where they are.
inline constinit Slab chunks;

inline size_t slab_bytes() { return entries.live_bytes() + segments.live_bytes() + chunks.live_bytes(); }
// What INFO reports as used_memory.
inline size_t used_bytes() { return heap::used_bytes() + slab_bytes(); }
// What maxmemory limits: see transient.hpp.
inline size_t data_bytes() {
  const size_t used = used_bytes();
  return used - std::min(used, transient_bytes());
}

struct Resident {
  size_t bytes;
  size_t file_bytes;  // The part that is pages of files.
};
Resident resident();
inline size_t resident_bytes() { return resident().bytes; }

// For a part of a stored block. A long run is left to the kernel, which clears each page when it is first
// used.
void fill_with_zeros(std::span<char> bytes);

// Measures what the code in its lifetime has freed, or has itself declared transient.
class FreedData {
 public:
  size_t bytes() const { return std::max<ptrdiff_t>(before_ - level(), 0); }

 private:
  static ptrdiff_t level() { return static_cast<ptrdiff_t>(used_bytes() - transient_bytes()); }

  ptrdiff_t before_ = level();
};

// Gives a few of the slabs' empty pages back to the kernel, until only `kept` are left for reuse. Returns
// whether more are waiting.
bool return_some_pages(size_t kept = 0);
size_t pages_worth_keeping();
// Once a tick: turns memory that has settled into huge pages.
void tend_pages();

}  // namespace rk::memory
