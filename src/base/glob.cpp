#include "redkite/base/glob.hpp"

#include <algorithm>
#include <bitset>
#include <vector>

#include "redkite/base/text.hpp"

namespace rk {
namespace {

// A stretch is a run of stars and what follows, up to the next star.
constexpr size_t kLongestStretch = 1024;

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

// The first place in `text` where the elements from `at` to the next star can match, or npos. It tries all
// places at once, with a bit for each element.
size_t find_stretch(std::string_view pattern, size_t at, std::string_view text, LetterCase letters) {
  std::vector<std::bitset<kLongestStretch>> elements_for_byte(256);
  size_t length = 0;
  for (; at < pattern.size() && pattern[at] != '*'; ++length) {
    if (length == kLongestStretch) return 0;
    const size_t element = at;
    for (size_t byte = 0; byte < elements_for_byte.size(); ++byte)
      elements_for_byte[byte][length] = take_element(pattern, at = element, static_cast<char>(byte), letters);
  }
  if (at == pattern.size()) return length > text.size() ? std::string_view::npos : text.size() - length;
  std::bitset<kLongestStretch> matched;
  for (size_t next = 0; next < text.size(); ++next) {
    matched <<= 1;
    matched.set(0) &= elements_for_byte[static_cast<unsigned char>(text[next])];
    if (matched[length - 1]) return next + 1 - length;
  }
  return std::string_view::npos;
}

}  // namespace

Status check_glob(std::string_view pattern) {
  static constexpr Error kTooLong{
      "ERR the pattern runs for more than 1024 bytes after a * or [ without a new *"};
  if (pattern.size() <= kLongestStretch) return kOk;
  size_t at = 0;
  while (at < pattern.size() && pattern[at] != '*' && pattern[at] != '[')
    take_element(pattern, at, '\0', LetterCase::kExact);
  while (at < pattern.size()) {
    const size_t start = at;
    at = std::min(pattern.find_first_not_of('*', at), pattern.size());
    while (at < pattern.size() && pattern[at] != '*') take_element(pattern, at, '\0', LetterCase::kExact);
    if (at - start > kLongestStretch) return kTooLong;
  }
  return kOk;
}

// Only the latest star ever needs to take more text, so there is no backtracking tree.
bool glob_matches(std::string_view pattern, std::string_view text, LetterCase letters) {
  if (text.empty()) return pattern.empty() || pattern == "*";  // As in Redis.
  size_t at = 0;
  size_t after_star = std::string_view::npos;
  size_t star_took_until = 0;
  size_t wasted_steps = 0;
  for (size_t next = 0; next < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      if (at == pattern.size()) return true;
      star_took_until = next;
    } else if (at < pattern.size() && take_element(pattern, at, text[next], letters)) {
      ++next;
    } else if (after_star != std::string_view::npos) {
      ++star_took_until;
      // By now, retrying has cost as much as find_stretch's table.
      if ((wasted_steps += at - after_star) > 256 * kLongestStretch) [[unlikely]] {
        const size_t skipped = find_stretch(pattern, after_star, text.substr(star_took_until), letters);
        if (skipped == std::string_view::npos) return false;
        star_took_until += skipped;
        wasted_steps = 0;
      }
      at = after_star;
      next = star_took_until;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

}  // namespace rk
