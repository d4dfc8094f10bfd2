// Numbers as Redis reads and prints them.
#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rk {

// Only the canonical spelling, so that printing the number gives the text back: no '+', space or leading
// zero.
inline std::optional<int64_t> to_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative ? 1 : 0);
  if (digits.empty() || digits.size() > 19 || (digits[0] == '0' && text.size() > 1)) return std::nullopt;
  // Nineteen digits always fit, so unlike from_chars this checks for overflow only once.
  uint64_t magnitude = 0;
  for (const char c : digits) {
    if (c < '0' || c > '9') return std::nullopt;
    magnitude = magnitude * 10 + (c - '0');
  }
  if (magnitude > uint64_t{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? -magnitude : magnitude);
}

// Infinities are numbers. NaN, surrounding space, overflow and underflow to zero are not.
std::optional<double> to_double(std::string_view text);
std::optional<long double> to_long_double(std::string_view text);

// A printed number, on the stack. Views of it die with it.
class NumberText {
 public:
  explicit NumberText(std::integral auto value)
      : size_(std::to_chars(text_, text_ + sizeof text_, value).ptr - text_) {}
  // The shortest text that reads back as `value`.
  explicit NumberText(double value);

  std::string_view view() const { return {text_, size_}; }
  operator std::string_view() const { return view(); }

 private:
  char text_[40];
  size_t size_;
};

// Up to 17 decimals and never an exponent, as INCRBYFLOAT stores it.
std::string to_decimal_text(long double value);

}  // namespace rk
