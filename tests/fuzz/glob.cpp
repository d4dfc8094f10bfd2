// The input is a pattern, a line break and a text.

#include "redkite/base/glob.hpp"

#include <string>

#include "fuzz/target.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  const std::string pattern(take_line(input));
  const std::string text(input);
  glob_matches(pattern, text, LetterCase::kIgnore);
  if (text.empty()) return;  // Only a lone star matches that.

  bool matches_an_ending = glob_matches(pattern, text);
  for (size_t start = 1; start < text.size() && !matches_an_ending; ++start)
    matches_an_ending = glob_matches(pattern, input.substr(start));
  require(glob_matches("*" + pattern, text) == (matches_an_ending || pattern.empty()),
          "a star takes any prefix");

  std::string escaped;
  for (const char c : text) escaped += {'\\', c};
  require(glob_matches(escaped, text), "an escaped text matches itself");
}

}  // namespace rk::test
