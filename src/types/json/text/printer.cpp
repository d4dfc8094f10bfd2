#include "types/json/text/printer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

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
  // This is how fmt itself finds the digits. Its own notation differs from Redis's.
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

// For a block or a single byte. By mark, it adds what that lacks of being its punctuation.
template <class Bytes>
Bytes as_punctuation(Bytes bytes) {
  const auto lack = [bytes](uint8_t mark, uint8_t punctuation) -> Bytes {
    return bytes == mark ? Bytes{} + uint8_t(punctuation - mark) : Bytes{};
  };
  return bytes + (lack(mark::kOpenArray, '[') | lack(mark::kOpenObject, '{') | lack(mark::kCloseArray, ']') |
                  lack(mark::kCloseObject, '}') | lack(mark::kComma, ',') | lack(mark::kColon, ':'));
}

void restore_punctuation(std::string& text, size_t start) {
  char* at = text.data() + start;
  const char* end = end_of(text);
  for (; at + sizeof(Block) <= end; at += sizeof(Block)) store(at, as_punctuation(load<Block>(at)));
  for (; at < end; ++at) store(at, as_punctuation(load<uint8_t>(at)));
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
  restore_punctuation(out, start);
}

void append_json(std::string& out, Value value) {
  const size_t start = out.size();
  value.for_each_span([&](std::string_view span) { append_with_floats(out, span); });
  restore_punctuation(out, start);
}

std::string to_json(Value value) {
  std::string text;
  append_json(text, value);
  return text;
}

void Printer::value(Value value) {
  if (is_full()) return;
  if (style_.is_compact()) return append_json(out_, value);
  value.for_each_span([this](std::string_view span) { lay_out(span); });
}

void Printer::lay_out(std::string_view packed) {
  for (const char *at = packed.data(), *end = end_of(packed); at < end && !is_full();) {
    const bool closes = *at == mark::kCloseArray || *at == mark::kCloseObject;
    if (just_opened_ && !closes) begin_item();
    if (closes) {
      close(as_punctuation<uint8_t>(*at++));
    } else if (opens_container(*at)) {
      open(as_punctuation<uint8_t>(*at++));
    } else if (*at == mark::kComma) {
      begin_item();
      ++at;
    } else if (*at == mark::kColon) {
      end_name();
      ++at;
    } else if (is_float_mark(*at)) {
      char text[kLongestFloatText];
      out_.append(text, print_float(text, read_float(at)) - text);
    } else {
      const char* next = find_byte(at, end, [](auto bytes) { return bytes < uint8_t{mark::kLimit}; });
      out_.append(at, next - at);
      at = next;
    }
  }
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
  if (name.empty() || is_full()) return;
  out_ += name;
  end_name();
}

void Printer::end_name() {
  out_ += ':';
  put(style_.space);
}

// The usual parts of a style are one byte or none, for which appending a string is slow.
void Printer::put(std::string_view part) {
  for (const char byte : part) out_ += byte;
}

void Printer::close(char bracket) {
  --depth_;
  if (!just_opened_) break_line();
  just_opened_ = false;
  out_ += bracket;
}

void Printer::break_line() {
  if (style_.is_compact() || is_full()) return;
  put(style_.newline);
  for (size_t level = 0; level < depth_ && !is_full(); ++level) put(style_.indent);
}

}  // namespace rk::json
