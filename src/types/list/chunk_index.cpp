#include "types/list/chunk_index.hpp"

#include <algorithm>

namespace rk {

size_t ChunkIndex::find(size_t index) const {
  const Slot* slot = &(*this)[0];
  const int64_t position = slot->start + static_cast<int64_t>(index);
  if (index < slot->count) return 0;
  if (position >= slot[size_ - 1].start) return size_ - 1;
  // Without a branch to mispredict.
  for (size_t span = size_; span > 1; span -= span / 2) {
    slot += slot[span / 2].start <= position ? span / 2 : 0;
  }
  return slot - &(*this)[0];
}

void ChunkIndex::insert(size_t at, Chunk* chunk) {
  const bool near_front = at < size_ - at;
  if (near_front ? head_ == 0 : head_ + size_ == storage_.size()) recentre();
  Slot* begin = storage_.data() + head_;
  if (near_front) {
    std::copy(begin, begin + at, begin - 1);
    --head_;
  } else {
    std::copy_backward(begin + at, begin + size_, begin + size_ + 1);
  }
  ++size_;
  (*this)[at] = {.chunk = chunk};
}

void ChunkIndex::reindex(size_t first, size_t last) {
  last -= drop_vacant(first, last);
  Slot* slot = storage_.data() + head_;
  if (first < size_ - last) {
    for (size_t at = last; at-- > 0;) slot[at].start = slot[at + 1].start - slot[at].count;
  } else {
    for (size_t at = std::max<size_t>(first, 1); at < size_; ++at) {
      slot[at].start = slot[at - 1].start + slot[at - 1].count;
    }
  }
  element_count_ = size_ == 0 ? 0 : first_index_of(size_ - 1) + slot[size_ - 1].count;
}

size_t ChunkIndex::drop_vacant(size_t first, size_t last) {
  Slot* begin = storage_.data() + head_;
  Slot* gap = std::remove_if(begin + first, begin + last, [](Slot& slot) { return slot.chunk == nullptr; });
  const size_t dropped = begin + last - gap;
  if (dropped == 0) return 0;
  if (first < size_ - last) {
    std::copy_backward(begin, gap, begin + last);
    head_ += dropped;
  } else {
    std::copy(begin + last, begin + size_, gap);
  }
  size_ -= dropped;
  if (size_ < storage_.size() / 8) recentre();
  return dropped;
}

void ChunkIndex::recentre() {
  const size_t room = size_ / 4 + 1;
  decltype(storage_) storage(room + size_ + room);
  std::ranges::copy(slots(), storage.data() + room);
  storage_ = std::move(storage);
  head_ = room;
}

}  // namespace rk
