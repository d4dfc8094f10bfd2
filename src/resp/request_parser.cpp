#include "redkite/resp/request_parser.hpp"

#include <algorithm>

#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

constexpr size_t kLongestLine = size_t{64} * 1024;
constexpr int64_t kMostWordsBeforeAuth = 10;
constexpr int64_t kLongestWordBeforeAuth = 16384;

constexpr Error kBadCount{"ERR Protocol error: invalid multibulk length"};
constexpr Error kBadLength{"ERR Protocol error: invalid bulk length"};
constexpr Error kCountBeforeAuth{"ERR Protocol error: unauthenticated multibulk length"};
constexpr Error kLengthBeforeAuth{"ERR Protocol error: unauthenticated bulk length"};
constexpr Error kEndlessCount{"ERR Protocol error: too big mbulk count string"};
constexpr Error kEndlessLength{"ERR Protocol error: too big bulk count string"};
constexpr Error kEndlessInline{"ERR Protocol error: too big inline request"};
constexpr Error kOpenQuote{"ERR Protocol error: unbalanced quotes in request"};

constexpr int64_t kNotANumber = INT64_MAX;

// A line such as "$12\r\n". A size of zero means that it is unfinished.
struct NumberLine {
  size_t size = 0;
  int64_t number = 0;
};

[[gnu::noinline]] NumberLine read_long_number_line(std::string_view bytes) {
  const size_t end = bytes.find('\r');
  if (end == std::string_view::npos || end + 1 == bytes.size()) return {};
  return {end + 2, end == 0 ? kNotANumber : to_integer(bytes.substr(1, end - 1)).value_or(kNotANumber)};
}

inline NumberLine read_number_line(const char* at, const char* end) {
  if (end - at >= 5) {
    const auto first = static_cast<unsigned>(at[1] - '0');
    const auto second = static_cast<unsigned>(at[2] - '0');
    if (first <= 9 && at[2] == '\r') return {4, first};
    if (first - 1 <= 8 && second <= 9 && at[3] == '\r') return {5, first * 10 + second};
  }
  return read_long_number_line({at, end});
}

RequestParser::Outcome unfinished_line(size_t size, const Error& if_too_long) {
  return {.status = size > kLongestLine ? Status(if_too_long) : Status(kOk)};
}

}  // namespace

RequestParser::Outcome RequestParser::parse(std::string_view bytes, const RequestLimits& limits,
                                            ParseProgress& progress) {
  if (bytes.front() != '*') return parse_inline(bytes, progress);
  if (progress.checked_bytes != 0) {
    if (bytes.size() < progress.needed_bytes) return {};
    if (Outcome checked = parse_array<false>(bytes, limits, progress); checked.size == 0) return checked;
    progress = {};
  }
  const size_t words_before = words_.size();
  Outcome outcome = parse_array<true>(bytes, limits, progress);
  if (outcome.size == 0) words_.resize(words_before);
  return outcome;
}

template <bool kKeepWords>
inline RequestParser::Outcome RequestParser::parse_array(std::string_view bytes, const RequestLimits& limits,
                                                         ParseProgress& progress) {
  const char* const end = bytes.data() + bytes.size();
  const char* at = bytes.data() + progress.checked_bytes;
  int64_t words_left = progress.words_left;
  if constexpr (kKeepWords) {
    const NumberLine count = read_number_line(at, end);
    if (count.size == 0) return unfinished_line(end - at, kEndlessCount);
    if (count.number > INT32_MAX) return {.status = kBadCount};
    if (count.number > kMostWordsBeforeAuth && !limits.authenticated) return {.status = kCountBeforeAuth};
    at += count.size;
    words_left = count.number;
  }
  for (; words_left > 0; --words_left) {
    const NumberLine length = read_number_line(at, end);
    if (length.size != 0) {
      if (*at != '$') return {.status = fail("ERR Protocol error: expected '$', got '{}'", *at)};
      if (length.number < 0 || length.number > limits.max_bulk_bytes) return {.status = kBadLength};
      if (length.number > kLongestWordBeforeAuth && !limits.authenticated)
        return {.status = kLengthBeforeAuth};
    }
    const size_t size = length.size + length.number + 2;
    if (length.size == 0 || size > static_cast<size_t>(end - at)) [[unlikely]] {
      const size_t checked = at - bytes.data();
      progress = {.checked_bytes = checked, .words_left = words_left, .needed_bytes = checked + size};
      return unfinished_line(length.size == 0 ? end - at : 0, kEndlessLength);
    }
    if constexpr (kKeepWords) words_.emplace_back(at + length.size, length.number);
    at += size;
  }
  return {.size = static_cast<size_t>(at - bytes.data())};
}

RequestParser::Outcome RequestParser::parse_inline(std::string_view bytes, ParseProgress& progress) {
  const size_t end = bytes.find('\n', progress.checked_bytes);
  if (end == std::string_view::npos) {
    progress.checked_bytes = bytes.size();
    return unfinished_line(bytes.size(), kEndlessInline);
  }
  progress = {};
  auto words = split_words(bytes.substr(0, end));
  if (!words) return {.status = kOpenQuote};
  unquoted_bytes_.add(end + words->capacity() * sizeof(std::string));
  for (const std::string& word : unquoted_.emplace_back(std::move(*words))) words_.emplace_back(word);
  return {.size = end + 1};
}

void RequestParser::clear() {
  memory::reset_scratch(words_);
  if (unquoted_.empty()) return;
  unquoted_.clear();
  unquoted_bytes_.set(0);
}

bool has_line_ends(std::string_view request, Argv words) {
  const auto is_line_end = [](const char* at) { return at[0] == '\r' && at[1] == '\n'; };
  const auto stands_alone = [&](std::string_view word) {
    return is_line_end(word.data() - 2) && is_line_end(word.data() + word.size());
  };
  return is_line_end(&request[request.find('\r')]) && std::ranges::all_of(words, stands_alone);
}

}  // namespace rk
