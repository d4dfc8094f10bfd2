#include "config/conf_text.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>

#include "config/words.hpp"
#include "redkite/base/text.hpp"

namespace rk {

std::string read_text_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category());
  return {std::istreambuf_iterator<char>(file), {}};  // A failed read throws ios::failure, a system_error.
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size() - 1);
    const size_t length = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    lines.push_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

std::optional<Words> directive_words(std::string_view line) {
  // On any line, since people join files with cat.
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());

  const size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos || line[start] == '#') return Words{};
  auto words = split_words(line);
  if (words && !words->empty()) words->front() = lowercase(words->front());
  return words;
}

std::string directive_line(const AnySetting& setting) {
  const std::string value = setting.print();
  const auto is_plain = [](std::string_view word) { return quote_if_needed(word) == word; };
  const bool as_words =
      setting.has(kManyWords) && !value.empty() && std::ranges::all_of(split_at_spaces(value), is_plain);
  return std::string(setting.name()) + ' ' + (as_words ? value : quote_if_needed(value));
}

}  // namespace rk
