#include "types/vector_index/rows.hpp"

#include <algorithm>
#include <cstring>

#include "redkite/base/memory/memory.hpp"

namespace rk::vectors {
namespace {

constexpr size_t kBlocksReleasedAtOnce = 256;

// Long rows would waste much of a shared block.
size_t rows_per_block_for(size_t row_bytes) {
  return row_bytes > Slab::kLargestSlot / 8 ? 1 : Slab::kLargestSlot / row_bytes;
}

}  // namespace

Rows::Rows(size_t row_bytes)
    : row_bytes_(row_bytes),
      rows_per_block_(rows_per_block_for(row_bytes)),
      reciprocal_(UINT64_MAX / rows_per_block_) {}

Rows::~Rows() {
  while (!blocks_.empty()) drop_block();
}

size_t Rows::memory_bytes() const {
  return blocks_.size() * Slab::good_size(block_bytes()) + blocks_.capacity() * sizeof(char*);
}

char* Rows::append() {
  if (size_ == blocks_.size() * rows_per_block_) {
    blocks_.push_back(static_cast<char*>(memory::chunks.allocate(block_bytes())));
  } else if (size_ == rows_in_first_ && blocks_.size() == 1) {
    grow_first_block();
  }
  return (*this)[size_++];
}

void Rows::grow_first_block() {
  const size_t old_bytes = block_bytes();
  rows_in_first_ = std::min<size_t>(size_t{2} * rows_in_first_, rows_per_block_);
  auto* larger = static_cast<char*>(memory::chunks.allocate(block_bytes()));
  std::memcpy(larger, blocks_[0], old_bytes);
  memory::chunks.release(blocks_[0], old_bytes);
  blocks_[0] = larger;
}

void Rows::remove(uint32_t index) {
  if (index != size_ - 1) std::memcpy((*this)[index], (*this)[size_ - 1], row_bytes_);
  if (--size_ == (blocks_.size() - 1) * rows_per_block_) drop_block();
  if (blocks_.size() <= blocks_.capacity() / 4) blocks_.shrink_to_fit();
}

bool Rows::release_some() {
  for (size_t i = 0; i < kBlocksReleasedAtOnce && !blocks_.empty(); ++i) drop_block();
  return size_ > 0;
}

void Rows::compact(Relocator& relocator) {
  relocator.for_each(blocks_.size(),
                     [&](size_t i) { blocks_[i] = relocator.move(blocks_[i], block_bytes()); });
}

void Rows::drop_block() {
  memory::chunks.release(blocks_.back(), block_bytes());
  blocks_.pop_back();
  size_ = blocks_.size() * rows_per_block_;
}

}  // namespace rk::vectors
