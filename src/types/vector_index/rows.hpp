// An array of rows of one size, in blocks from the slabs. It grows and shrinks by a block, so no change
// copies it all, and a large one lies in huge pages. Only the first block starts small and doubles, which
// moves its rows. A row is aligned as its size is, up to 16.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/storage/relocator.hpp"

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

  void prefetch(uint32_t index) const {
    constexpr size_t kCacheLineBytes = 64;
    constexpr size_t kMostBytesPrefetched = 1024;
    const char* row = (*this)[index];
    const size_t bytes = std::min(row_bytes_, kMostBytesPrefetched);
    for (size_t at = 0; at < bytes; at += kCacheLineBytes) prefetch_line(row + at);
    prefetch_line(row + bytes - 1);
  }

  // How many rows lie back to back in memory, starting with this one.
  size_t adjacent_from(uint32_t index) const { return rows_per_block_ - index % rows_per_block_; }

  // The new row's bytes are undefined.
  char* append();
  // The last row takes its place.
  void remove(uint32_t index);
  // Frees some rows at the end. Returns whether any are left.
  bool release_some();
  // For Box::compact. It may move any row.
  void compact(Relocator& relocator);

 private:
  size_t block_bytes() const { return rows_in_first_ * row_bytes_; }
  void grow_first_block();
  void drop_block();

  size_t row_bytes_;
  size_t rows_per_block_;
  uint64_t reciprocal_;  // Of rows_per_block_, in 64 binary places and just too low, to spare a division.
  uint32_t size_ = 0;
  uint32_t rows_in_first_ = 1;  // It is rows_per_block_ by the time that there is a second.
  std::vector<char*> blocks_;
};

}  // namespace rk::vectors
