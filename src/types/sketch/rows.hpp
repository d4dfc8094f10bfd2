// Count-min sketches and top-k lists are grids, in which an item has one cell in each row.
#pragma once

#include <algorithm>

#include "types/common/murmur.hpp"

namespace rk {

// Calls `visit` with the index of each of the item's cells. A row's number seeds its hash.
void for_each_cell(std::string_view item, uint32_t width, uint32_t depth, auto visit) {
  using Four = uint32_t __attribute__((vector_size(16)));
  for (uint64_t row = 0; row < depth; row += 4) {
    const Four hashes = murmur32(item, Four{0, 1, 2, 3} + static_cast<uint32_t>(row));
    const uint64_t rows = std::min<uint64_t>(4, depth - row);
    for (uint64_t i = 0; i < rows; ++i) visit((row + i) * width + hashes[i] % width);
  }
}

}  // namespace rk
