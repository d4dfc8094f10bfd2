#include "types/json/text/printer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "redkite/base/widest_instructions.hpp"
#include "types/json/stored/blocks.hpp"
#include "types/json/stored/packed.hpp"

namespace rk::json {
namespace {

constexpr size_t kLongestFloatText = 32;

// The fewest digits that read back as this number. From 1e-5 to below 1e16 it has a point and no exponent.
char* print_float(char* to, double number) {
  constexpr int kMostWholeDigits = 16;
  constexpr int kMostLeadingZeros = 4;
  if (std::signbit(number)) *to++ = '-';
  const auto decimal = fmt::detail::dragonbox::to_decimal(std::abs(number));
  const fmt::format_int significand(decimal.significand);
  const std::string_view digits(significand.data(), significand.size());
  const int whole_digits = static_cast<int>(digits.size()) + decimal.exponent;
  if (whole_digits > kMostWholeDigits || whole_digits < -kMostLeadingZeros) {
    *to++ = digits[0];
    if (digits.size() > 1) to = copy_bytes(copy_bytes(to, "."), digits.substr(1));
    *to++ = 'e';
    return std::to_chars(to, to + sizeof "-324", whole_digits - 1).ptr;
  }
  if (whole_digits <= 0) return copy_bytes(copy_bytes(to, {"0.0000", size_t(2 - whole_digits)}), digits);
  if (decimal.exponent >= 0)
    return copy_bytes(std::fill_n(copy_bytes(to, digits), decimal.exponent, '0'), ".0");
  return copy_bytes(copy_bytes(copy_bytes(to, digits.substr(0, whole_digits)), "."),
                    digits.substr(whole_digits));
}

// Turns marks into punctuation, in place.
RK_WIDEST_INSTRUCTIONS void restore_punctuation(char* text, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    uint8_t byte = text[i];
    byte = byte == mark::kOpenArray ? '[' : byte;
    byte = byte == mark::kOpenObject ? '{' : byte;
    byte = byte == mark::kCloseArray ? ']' : byte;
    byte = byte == mark::kCloseObject ? '}' : byte;
    byte = byte == mark::kComma ? ',' : byte;
    byte = byte == mark::kColon ? ':' : byte;
    text[i] = static_cast<char>(byte);
  }
}

void append_with_floats(std::string& out, std::string_view packed) {
  char floats[512];  // Neighbouring floats, as in a vector, are appended together.
  for (const char *at = packed.data(), *end = end_of(packed); at < end;) {
    const char* next = find_mark(at, end, mark::kFloat64, mark::kLimit - 1);
    out.append(at, next - at);
    char* to = floats;
    for (at = next; at < end && is_float_mark(*at) && to + kLongestFloatText < std::end(floats);) {
      to = print_float(to, read_float(at));
      if (at < end) *to++ = *at++;
    }
    out.append(floats, to - floats);
  }
}

}  // namespace

void append_printed(std::string& out, std::string_view packed) {
  const size_t start = out.size();
  append_with_floats(out, packed);
  restore_punctuation(out.data() + start, out.size() - start);
}

void append_json(std::string& out, Value value) {
  const size_t start = out.size();
  value.for_each_span([&](std::string_view span) { append_with_floats(out, span); });
  restore_punctuation(out.data() + start, out.size() - start);
}

std::string to_json(Value value) {
  std::string text;
  append_json(text, value);
  return text;
}

void Printer::value(Value value) {
  if (is_full()) return;
  if (style_.is_compact() || !value.is_container()) return append_json(out_, value);
  const bool is_object = value.is(Kind::kObject);
  open(is_object ? '{' : '[');
  for (Items items(value); !is_full() && items.next();) {
    begin_item(items.name());
    this->value(items.value());
  }
  close(is_object ? '}' : ']');
}

void Printer::open(char bracket) {
  out_ += bracket;
  ++depth_;
  just_opened_ = true;
}

void Printer::begin_item(std::string_view name) {
  if (!just_opened_) out_ += ',';
  just_opened_ = false;
  break_line();
  if (!name.empty() && !is_full()) out_.append(name).append(":").append(style_.space);
}

void Printer::close(char bracket) {
  --depth_;
  if (!just_opened_) break_line();
  just_opened_ = false;
  out_ += bracket;
}

void Printer::break_line() {
  if (style_.is_compact() || is_full()) return;
  out_ += style_.newline;
  for (size_t level = 0; level < depth_ && !is_full(); ++level) out_ += style_.indent;
}

}  // namespace rk::json
