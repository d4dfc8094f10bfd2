#include "config/words.hpp"

#include <algorithm>

#include "redkite/base/text.hpp"

namespace rk {

std::vector<std::string_view> split_at_spaces(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(' ', start), text.size());
    if (end > start) pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string quote_if_needed(std::string_view word) {
  const auto is_plain = [](char c) { return c > ' ' && c <= '~' && c != '"' && c != '\'' && c != '#'; };
  return !word.empty() && std::ranges::all_of(word, is_plain) ? std::string(word) : quote(word);
}

}  // namespace rk
