// Reading a command's arguments, so that an option parser looks like its grammar.
#pragma once

#include "redkite/base/check.hpp"
#include "redkite/base/errors.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "redkite/base/time.hpp"
#include "redkite/resp/argv.hpp"

namespace rk {

inline Result<int64_t> parse_integer(std::string_view text, const Error& otherwise = err::kNotInteger) {
  if (const auto value = to_integer(text)) return *value;
  return otherwise;
}

// Gives `otherwise` both for a word that is no integer and for one out of range.
Result<int64_t> parse_integer_between(std::string_view text, int64_t min, int64_t max,
                                      const Error& otherwise);
// With Redis's general errors for the two cases.
Result<int64_t> parse_integer_between(std::string_view text, int64_t min, int64_t max);
Result<double> parse_double(std::string_view text, const Error& otherwise = err::kNotFloat);

// A blocking command's timeout, in milliseconds; zero means none.
Result<int64_t> parse_timeout_seconds(std::string_view text, UnixMs now);
Result<int64_t> parse_timeout_ms(std::string_view text, UnixMs now);

class Args {
 public:
  explicit Args(Argv words) : words_(words) {}

  bool more() const { return !words_.empty(); }
  size_t remaining() const { return words_.size(); }
  Argv rest() const { return words_; }

  // Consumes the next word if it is `keyword`, in any letter case, and at least `values` more follow it.
  bool take(std::string_view keyword, size_t values = 0) {
    if (remaining() <= values || !equals_ignoring_case(words_[0], keyword)) return false;
    next();
    return true;
  }
  // These words must be there: the arity, `more` or `take` has said so.
  std::string_view next() { return next(1)[0]; }
  Argv next(size_t count) {
    RK_CHECK(count <= remaining());
    return std::exchange(words_, words_.subspan(count)).first(count);
  }

 private:
  Argv words_;
};

}  // namespace rk
