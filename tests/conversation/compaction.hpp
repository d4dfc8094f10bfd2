#pragma once

#include "redkite/storage/box.hpp"
#include "redkite/storage/relocator.hpp"

namespace rk::test {

// Moves the box out of every sparse page, step by step as the compactor would. Gives how many blocks moved.
inline size_t compact_fully(const Box& box) {
  while (memory::chunks.close_sparse_page()) continue;
  size_t moved = 0;
  for (std::optional<size_t> done = 0; done;) {
    Relocator relocator;
    relocator.start_box(*done);
    const_cast<Box&>(box).compact(relocator);
    moved += relocator.moved_blocks;
    done = relocator.resume_at();
  }
  while (memory::chunks.has_closed_pages()) memory::chunks.reopen_page();
  return moved;
}

}  // namespace rk::test
