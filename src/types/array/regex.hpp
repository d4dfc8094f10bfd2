// ARGREP's regular expressions: POSIX's extended ones over bytes, with the usual escapes. RE2 runs them, so
// nothing backtracks, and a search takes at most the text's size times the expression's.
#pragma once

#include <memory>
#include <optional>

#include "redkite/base/glob.hpp"

namespace re2 {
class RE2;
}

namespace rk::arrays {

class Regex {
 public:
  // The latest few are remembered, since compiling takes longer than most searches.
  static Result<Regex> compile(std::string_view pattern, LetterCase letters);

  bool is_found_in(std::string_view text) const;
  size_t most_steps_per_byte() const { return steps_; }

 private:
  std::shared_ptr<const re2::RE2> compiled_;
  size_t steps_ = 0;
};

// Tells when one command's searches are far slower than reading their texts, as some expressions make them.
class RegexBudget {
 public:
  // Whether this search may run. After a no, the command must fail.
  bool allows(const Regex& regex, std::string_view text);
  bool is_spent() const { return is_spent_; }

 private:
  int64_t allowed_ns_ = 1'000'000'000;
  size_t untimed_steps_ = 0;
  std::optional<int64_t> start_ns_;
  bool is_spent_ = false;
};

}  // namespace rk::arrays
