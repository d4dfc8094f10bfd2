// An array of rows of one size, in blocks from the slabs. It grows and shrinks by a block, so no change
// copies it all, and a large one lies in huge pages. A row keeps its address, and is aligned as its size is,
// up to 16.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "redkite/base/check.hpp"

namespace rk::vectors {

// The number of a vector within its index. They are dense: when one goes, the last takes its number.
using Node = uint32_t;
inline constexpr Node kNoNode = UINT32_MAX;

class Rows {
 public:
  explicit Rows(size_t row_bytes);
  Rows(const Rows&) = delete;
  ~Rows();

  uint32_t size() const { return size_; }
  size_t row_bytes() const { return row_bytes_; }
  size_t memory_bytes() const;

  char* operator[](uint32_t index) const {
    RK_DCHECK(index < size_);
    const auto block = static_cast<size_t>((index + __uint128_t{1}) * reciprocal_ >> 64);
    return blocks_[block] + (index - block * rows_per_block_) * row_bytes_;
  }

  // How many rows lie back to back in memory, starting with this one.
  size_t adjacent_from(uint32_t index) const { return rows_per_block_ - index % rows_per_block_; }

  // The new row's bytes are undefined.
  char* append();
  // The last row takes its place.
  void remove(uint32_t index);
  // Frees some rows at the end. Returns whether any are left.
  bool release_some();

 private:
  void drop_block();

  size_t row_bytes_;
  size_t rows_per_block_;
  uint64_t reciprocal_;  // Of rows_per_block_, in 64 binary places and just too low, to spare a division.
  uint32_t size_ = 0;
  std::vector<char*> blocks_;
};

}  // namespace rk::vectors
