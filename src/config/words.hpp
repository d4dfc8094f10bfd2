// Small helpers for the words of settings and conf lines.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rk {

// The whole text as a number. Unlike to_integer, it takes leading zeros.
template <class Number, class... Base>
std::optional<Number> to_number(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return number;
}

// "100", "5k" or "2gb".
std::optional<int64_t> to_bytes(std::string_view text);

// The word as a conf line needs it: bare if that reads back the same, else quoted.
std::string quote_if_needed(std::string_view word);

}  // namespace rk
