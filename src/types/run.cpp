#include "types/run.hpp"

#include <algorithm>

namespace rk {
namespace {

// Nothing if one of the sizes is not the true one.
std::optional<size_t> add_up(const uint8_t* sizes, size_t count) {
  constexpr uint64_t kEvenBytes = 0x00ff00ff00ff00ff;
  constexpr uint64_t kLowBits = 0x0101010101010101;
  uint64_t lanes = 0;  // Four 16-bit sums, which a run is too short to overflow.
  uint64_t long_ones = 0;
  for (; count >= 8; sizes += 8, count -= 8) {
    const auto word = load<uint64_t>(sizes);
    lanes += (word & kEvenBytes) + (word >> 8 & kEvenBytes);
    long_ones |= (~word - kLowBits) & word & kLowBits << 7;
  }
  size_t total = lanes * 0x0001000100010001 >> 48;
  for (size_t i = 0; i < count; ++i) {
    total += sizes[i];
    long_ones |= sizes[i] == Run::kLong ? 1 : 0;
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

size_t Run::offset_of(size_t index) const {
  if (index <= count_ / 2) {
    if (const auto before = add_up(sizes(), index)) return *before;
  } else if (const auto after = add_up(sizes() + index, count_ - index)) {
    return data_bytes_ - *after;
  }
  size_t offset = 0;
  for (size_t i = 0; i < index; ++i) read(i, offset);
  return offset;
}

Matches Run::find(End from, size_t limit, std::string_view element) const {
  Matches matches;
  walk(from, 0, count_, [&](size_t index, std::string_view candidate) {
    if (same_element(candidate, element)) matches.indexes[matches.count++] = index;
    return matches.count < limit;
  });
  if (from == End::kFront) std::reverse(matches.indexes, matches.indexes + matches.count);
  return matches;
}

Splice::Splice(const Run& run, size_t first, size_t removed, std::optional<std::string_view> added)
    : first_(first),
      removed_(removed),
      added_(added),
      old_count_(run.count()),
      old_data_bytes_(run.data_bytes()),
      cut_begin_(run.offset_of(first)),
      cut_end_(removed == 0 ? cut_begin_ : run.offset_of(first + removed)) {}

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
  *size_byte = static_cast<char>(std::min<size_t>(added_->size(), Run::kLong));
  if (added_->size() >= Run::kLong) store<uint32_t>(to + cut_begin_, added_->size());
  added_->copy(between.to - added_->size(), added_->size());
}

}  // namespace rk
