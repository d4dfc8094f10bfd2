#include "types/array/cell.hpp"

namespace rk::arrays {
namespace {

// The digits of a text such as -0.25, which has its point at `point`.
std::optional<int64_t> digits_of_decimal(std::string_view text, size_t point) {
  constexpr size_t kLongestThatAlwaysFits = 19;
  const size_t decimals = text.size() - point - 1;
  if (decimals == 0 || decimals > Cell::kMostDecimals || text.size() > kLongestThatAlwaysFits)
    return std::nullopt;
  const bool negative = text.starts_with('-');
  const size_t start = negative ? 1 : 0;
  std::optional<int64_t> digits = to_integer(text.substr(start, point - start));
  if (!digits || *digits < 0) return std::nullopt;
  for (const char c : text.substr(point + 1)) {
    if (c < '0' || c > '9') return std::nullopt;
    *digits = *digits * 10 + (c - '0');
  }
  if (negative && *digits == 0) return std::nullopt;  // The sign would be lost.
  return negative ? -*digits : *digits;
}

}  // namespace

void Cell::pack_if_number(std::string_view text) {
  std::optional<int64_t> digits = to_integer(text);
  size_t decimals = 0;
  if (!digits) {
    const size_t point = text.find('.');
    if (point == std::string_view::npos) return;
    digits = digits_of_decimal(text, point);
    decimals = text.size() - point - 1;
  }
  if (!digits) return;
  number_ = *digits;
  size_ = signed_width(*digits);
  tag_ = kLongText | decimals << 4 | size_;
}

std::string_view Cell::print(Room& room) const {
  char* const end = room.data() + room.size();
  if (decimals() == 0) return {room.data(), std::to_chars(room.data(), end, number_).ptr};
  uint64_t left = std::abs(number_);
  char* start = end;
  const auto put_digit = [&] {
    *--start = static_cast<char>('0' + left % 10);
    left /= 10;
  };
  for (size_t place = decimals(); place > 0; --place) put_digit();
  *--start = '.';
  put_digit();
  while (left != 0) put_digit();
  if (number_ < 0) *--start = '-';
  return {start, end};
}

}  // namespace rk::arrays
