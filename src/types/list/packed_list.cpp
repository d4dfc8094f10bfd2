#include "types/list/packed_list.hpp"

#include <algorithm>

namespace rk {
namespace {

// Nothing if one of the sizes is not the true one.
std::optional<size_t> add_up(const uint8_t* sizes, size_t count) {
  constexpr uint64_t kEvenBytes = 0x00ff00ff00ff00ff;
  constexpr uint64_t kLowBits = 0x0101010101010101;
  uint64_t lanes = 0;  // Four 16-bit sums, which a packed is too short to overflow.
  uint64_t long_ones = 0;
  for (; count >= 8; sizes += 8, count -= 8) {
    auto word = load<uint64_t>(sizes);
    if (const uint64_t unusual = word & word << 1 & word << 2 & word << 3 & kLowBits << 7; unusual != 0) {
      long_ones |= (~word - kLowBits) & unusual;
      word -= (unusual >> 7) * PackedElement::kNumber;
    }
    lanes += (word & kEvenBytes) + (word >> 8 & kEvenBytes);
  }
  size_t total = lanes * 0x0001000100010001 >> 48;
  for (size_t i = 0; i < count; ++i) {
    total += sizes[i] < PackedElement::kNumber ? sizes[i] : sizes[i] - PackedElement::kNumber;
    long_ones |= sizes[i] == PackedElement::kLong ? 1 : 0;
  }
  if (long_ones != 0) return std::nullopt;
  return total;
}

struct Move {
  void make() const {
    if (size != 0) std::memmove(to, from, size);
  }

  const char* from;
  char* to;
  size_t size;
};

}  // namespace

void PackedElement::write(char* to) const {
  if (size_byte_ == kLong) {
    store<uint32_t>(to, text_.size());
    to += sizeof(uint32_t);
  }
  copy_bytes(to,
             is_number() ? std::string_view(reinterpret_cast<const char*>(&number_), stored_size()) : text_);
}

size_t PackedList::offset_of(size_t index) const {
  if (index <= count_ / 2) {
    if (const auto before = add_up(sizes(), index)) return *before;
  } else if (const auto after = add_up(sizes() + index, count_ - index)) {
    return data_bytes_ - *after;
  }
  size_t offset = 0;
  for (size_t i = 0; i < index; ++i) read(i, offset);
  return offset;
}

Matches PackedList::find(End from, size_t limit, const PackedElement& element) const {
  Matches matches;
  walk(from, 0, count_, [&](size_t index, const PackedElement& candidate) {
    if (candidate == element) matches.indexes[matches.count++] = index;
    return matches.count < limit;
  });
  if (from == End::kFront) std::reverse(matches.indexes, matches.indexes + matches.count);
  return matches;
}

Splice::Splice(const PackedList& packed, size_t first, size_t removed, std::optional<std::string_view> added)
    : first_(first),
      removed_(removed),
      added_(added),
      old_count_(packed.count()),
      old_data_bytes_(packed.data_bytes()),
      cut_begin_(packed.offset_of(first)),
      cut_end_(removed == 0 ? cut_begin_ : packed.offset_of(first + removed)) {}

void Splice::write(const char* from, char* to) const {
  const ptrdiff_t growth = data_growth();
  char* size_byte = to + old_data_bytes_ + growth + first_;
  const size_t kept_from = first_ + removed_;
  const Move before{from, to, cut_begin_};
  const Move between{from + cut_end_, to + cut_end_ + growth, old_data_bytes_ - cut_end_ + first_};
  const Move after{from + old_data_bytes_ + kept_from, size_byte + (added_ ? 1 : 0), old_count_ - kept_from};
  // In this order no part lands on one that has yet to move.
  if (before.to < before.from) before.make();
  if (between.to < between.from) between.make();
  if (after.to != after.from) after.make();
  if (between.to > between.from) between.make();
  if (before.to > before.from) before.make();

  to[size() - 1] = static_cast<char>(count());
  if (!added_) return;
  store(size_byte, added_->size_byte());
  added_->write(to + cut_begin_);
}

}  // namespace rk
