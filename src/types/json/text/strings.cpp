#include "types/json/text/strings.hpp"

#include <charconv>

#include "types/json/stored/blocks.hpp"

namespace rk::json {
namespace {

// Each of these is escaped as a backslash and the letter at the same place.
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
constexpr std::string_view kEscapeLetters = "\"\\bfnrt";
constexpr size_t kLongEscapeBytes = 6;  // As in \u001f.

}  // namespace

void append_quoted(std::string& out, std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  out += '"';
  const char* end = text.data() + text.size();
  for (const char* at = text.data(); at < end;) {
    const char* special = find_byte(at, end, [](auto bytes) {
      return (bytes < uint8_t{' '}) | (bytes == uint8_t{'"'}) | (bytes == uint8_t{'\\'});
    });
    out.append(at, special - at);
    if (special == end) break;
    if (const size_t place = kEscaped.find(*special); place != std::string_view::npos) {
      out += {'\\', kEscapeLetters[place]};
    } else {
      out += {'\\', 'u', '0', '0', kHexDigits[*special / 16], kHexDigits[*special % 16]};
    }
    at = special + 1;
  }
  out += '"';
}

std::string quoted(std::string_view text) {
  std::string string;
  append_quoted(string, text);
  return string;
}

std::string_view unquoted(std::string_view string, std::string& room) {
  std::string_view rest = string.substr(1, string.size() - 2);
  size_t escape = rest.find('\\');
  if (escape == std::string_view::npos) return rest;
  room.clear();
  for (; escape != std::string_view::npos; escape = rest.find('\\')) {
    room += rest.substr(0, escape);
    const bool is_long = rest[escape + 1] == 'u';
    uint8_t code = 0;
    if (is_long) std::from_chars(&rest[escape + 2], &rest[escape] + kLongEscapeBytes, code, 16);
    room += is_long ? static_cast<char>(code) : kEscaped[kEscapeLetters.find(rest[escape + 1])];
    rest.remove_prefix(escape + (is_long ? kLongEscapeBytes : 2));
  }
  return room += rest;
}

size_t unquoted_size(std::string_view string) {
  size_t size = string.size() - 2;
  for (size_t at = string.find('\\'); at != std::string_view::npos; at = string.find('\\', at + 2))
    size -= string[at + 1] == 'u' ? kLongEscapeBytes - 1 : 1;
  return size;
}

}  // namespace rk::json
