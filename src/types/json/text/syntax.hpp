// JSON's grammar, where simdjson tells too little: it says that a text is malformed, but not where or why.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rk::json {

// The number at the start of a text.
struct NumberShape {
  size_t size = 0;  // If it is malformed, the offset of the byte that is wrong.
  bool is_well_formed = false;
  bool has_point = false;
  bool has_exponent = false;
};

inline NumberShape shape_of_number(std::string_view text) {
  NumberShape shape;
  const auto take = [&](char low, char high) {
    const bool taken = shape.size < text.size() && text[shape.size] >= low && text[shape.size] <= high;
    shape.size += taken ? 1 : 0;
    return taken;
  };
  const auto take_digits = [&] {
    const size_t start = shape.size;
    while (shape.size < text.size() && text[shape.size] >= '0' && text[shape.size] <= '9') ++shape.size;
    return shape.size > start;
  };
  take('-', '-');
  const size_t first_digit = shape.size;
  if (!take_digits()) return shape;
  if (text[first_digit] == '0' && shape.size > first_digit + 1) return {first_digit + 1};
  shape.has_point = take('.', '.');
  if (shape.has_point && !take_digits()) return shape;
  shape.has_exponent = take('e', 'e') || take('E', 'E');
  if (shape.has_exponent && !take('+', '+')) take('-', '-');
  shape.is_well_formed = !shape.has_exponent || take_digits();
  return shape;
}

// Of a well-formed number. Nothing if it is too large.
std::optional<double> finite_number(std::string_view text);

// The first fault in a UTF-8 text and its place, in Redis's words; or nothing if it is JSON.
std::optional<std::string> find_syntax_error(std::string_view text);

}  // namespace rk::json
