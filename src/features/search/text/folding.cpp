#include "features/search/text/folding.hpp"

#include <utf8proc.h>

#include "redkite/base/text.hpp"

namespace rk::search {
namespace {

// A stray byte stands for this much more than its value, which is no code point.
constexpr char32_t kStrayByteBase = 0x110000;

bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }

}  // namespace

char32_t take_letter(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t letter = bytes[0];
  const utf8proc_ssize_t size = is_ascii(text[0]) ? 1 : utf8proc_iterate(bytes, std::ssize(text), &letter);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? letter : kStrayByteBase + bytes[0];
}

std::string_view take_letter_bytes(std::string_view& text) {
  const std::string_view before = text;
  take_letter(text);
  return before.substr(0, before.size() - text.size());
}

void append_folded(std::string& out, std::string_view text) {
  while (!text.empty()) {
    const char first = text[0];
    const char32_t letter = take_letter(text);
    if (is_ascii(first) || letter >= kStrayByteBase) {
      out += to_lower(first);
      continue;
    }
    utf8proc_uint8_t bytes[4];
    out.append(bytes, bytes + utf8proc_encode_char(utf8proc_tolower(letter), bytes));
  }
}

std::string folded(std::string_view text) {
  std::string out;
  append_folded(out, text);
  return out;
}

std::u32string letters_of(std::string_view text) {
  std::u32string letters;
  while (!text.empty()) letters += take_letter(text);
  return letters;
}

size_t count_letters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) take_letter(text);
  return count;
}

std::string end_of_prefix(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xFF') + 1));
  if (!end.empty()) end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
  return end;
}

}  // namespace rk::search
