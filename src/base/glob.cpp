#include "redkite/base/glob.hpp"

#include <algorithm>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

char fold(char c, LetterCase letters) { return letters == LetterCase::kIgnore ? to_lower(c) : c; }

// `at` starts just after the '[' and ends after the ']', or at the end of a set left open.
bool take_set(std::string_view pattern, size_t& at, char c, LetterCase letters) {
  const bool negated = at < pattern.size() && pattern[at] == '^';
  if (negated) ++at;
  bool found = false;
  for (; at < pattern.size() && pattern[at] != ']'; ++at) {
    if (pattern[at] == '\\' && at + 1 < pattern.size()) {
      found |= fold(pattern[++at], letters) == c;
    } else if (at + 2 < pattern.size() && pattern[at + 1] == '-') {
      const char from = fold(pattern[at], letters);
      const char to = fold(pattern[at + 2], letters);
      found |= c >= std::min(from, to) && c <= std::max(from, to);
      at += 2;
    } else {
      found |= fold(pattern[at], letters) == c;
    }
  }
  if (at < pattern.size()) ++at;
  return found != negated;
}

// Consumes the pattern's next element, which is not a star, and says whether it stands for `c`.
bool take_element(std::string_view pattern, size_t& at, char c, LetterCase letters) {
  char element = pattern[at++];
  if (element == '?') return true;
  if (element == '[') return take_set(pattern, at, fold(c, letters), letters);
  if (element == '\\' && at < pattern.size()) element = pattern[at++];
  return fold(element, letters) == fold(c, letters);
}

}  // namespace

// Only the latest star ever needs to take more text, so there is no backtracking tree.
bool glob_matches(std::string_view pattern, std::string_view text, LetterCase letters) {
  if (text.empty()) return pattern.empty() || pattern == "*";  // As in Redis.
  size_t at = 0;
  size_t after_star = std::string_view::npos;
  size_t star_took_until = 0;
  for (size_t next = 0; next < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      if (at == pattern.size()) return true;
      star_took_until = next;
    } else if (at < pattern.size() && take_element(pattern, at, text[next], letters)) {
      ++next;
    } else if (after_star != std::string_view::npos) {
      at = after_star;
      next = ++star_took_until;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

}  // namespace rk
