#include "redkite/base/text.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

namespace rk {
namespace {

constexpr std::string_view kSpaces = " \t\r\n\v\f";
constexpr std::string_view kEscapeLetters = "nrtab";
constexpr std::string_view kEscapedBytes = "\n\r\t\a\b";

bool is_space(char c) { return kSpaces.find(c) != std::string_view::npos; }

char take_char(std::string_view& rest) {
  const char c = rest.front();
  rest.remove_prefix(1);
  return c;
}

// `rest` starts just after a backslash.
char take_escape(std::string_view& rest) {
  const char letter = take_char(rest);
  if (letter == 'x' && rest.size() >= 2) {
    unsigned char byte = 0;
    if (std::from_chars(rest.data(), rest.data() + 2, byte, 16).ptr == rest.data() + 2) {
      rest.remove_prefix(2);
      return static_cast<char>(byte);
    }
  }
  const size_t index = kEscapeLetters.find(letter);
  return index == std::string_view::npos ? letter : kEscapedBytes[index];
}

// `rest` starts just after the opening mark.
bool take_quoted(std::string_view& rest, char mark, std::string& word) {
  while (!rest.empty()) {
    const char c = take_char(rest);
    if (c == mark) return rest.empty() || is_space(rest.front());
    const bool escapes = c == '\\' && !rest.empty() && (mark == '"' || rest.front() == '\'');
    word += escapes ? take_escape(rest) : c;
  }
  return false;
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_lower(c);
  return result;
}

std::string uppercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = to_upper(c);
  return result;
}

std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    // Not string_view's find_first_of, which calls memchr for each byte.
    const size_t size = std::ranges::find_first_of(text, separators) - text.begin();
    if (size > 0) pieces.push_back(text.substr(0, size));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return pieces;
}

void append_word(std::string& text, std::string_view word) {
  if (!text.empty() && !word.empty()) text += ' ';
  text += word;
}

std::string to_hex(std::span<const unsigned char> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex(2 * bytes.size(), '0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    hex[2 * i] = kDigits[bytes[i] >> 4];
    hex[2 * i + 1] = kDigits[bytes[i] & 15];
  }
  return hex;
}

std::optional<std::vector<std::string>> split_words(std::string_view line) {
  std::vector<std::string> words;
  while (true) {
    while (!line.empty() && is_space(line.front())) line.remove_prefix(1);
    if (line.empty()) return words;
    std::string& word = words.emplace_back();
    while (!line.empty() && !is_space(line.front())) {
      const char c = take_char(line);
      if (c != '"' && c != '\'') {
        word += c;
      } else if (!take_quoted(line, c, word)) {
        return std::nullopt;
      }
    }
  }
}

std::string quote(std::string_view bytes) {
  std::string result = "\"";
  for (const char c : bytes) {
    if (c == '"' || c == '\\') {
      result += {'\\', c};
    } else if (const size_t index = kEscapedBytes.find(c); index != std::string_view::npos) {
      result += {'\\', kEscapeLetters[index]};
    } else if (c >= ' ' && c <= '~') {
      result += c;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return result + '"';
}

}  // namespace rk
