// Byte-string helpers. Case folding is ASCII only, whatever the locale.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rk {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

constexpr char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

constexpr bool equals_ignoring_case(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i] && to_lower(a[i]) != to_lower(b[i])) return false;
  }
  return true;
}

std::string lowercase(std::string_view text);
std::string uppercase(std::string_view text);

// Some editors start a file with one, so in files that people join with cat any line may have one.
constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

// The pieces between any of the separators, with no quoting. None is empty.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separators);
// Adds a word to a list that has spaces between. An empty word adds nothing.
void append_word(std::string& text, std::string_view word);

// Two digits in lower case for each byte.
std::string to_hex(std::span<const unsigned char> bytes);

// Splits a line of redis.conf or an inline command into words, undoing quotes and escapes.
// Gives nothing if a quote is left open or closes inside a word.
std::optional<std::vector<std::string>> split_words(std::string_view line);

// Puts any bytes in double quotes, as one printable word that split_words reads back.
std::string quote(std::string_view bytes);

}  // namespace rk
