#include "types/array/regex.hpp"

#include <array>

#include <re2/re2.h>

#include "redkite/base/time.hpp"
#include "types/array/regex_syntax.hpp"

namespace rk::arrays {
namespace {

// In Redis's words.
std::string_view describe(RE2::ErrorCode code) {
  switch (code) {
    case RE2::ErrorMissingParen:
      return "Missing ')'";
    case RE2::ErrorRepeatOp:
      return "Invalid use of repetition operators";
    case RE2::ErrorRepeatSize:
    case RE2::ErrorPatternTooLarge:
      return "Out of memory";
    default:
      return "Invalid regexp";
  }
}

}  // namespace

Result<Regex> Regex::compile(std::string_view pattern, LetterCase letters) {
  struct Remembered {
    std::string pattern;
    LetterCase letters;
    Regex regex;
  };
  static std::array<Remembered, 8> remembered;
  static size_t oldest = 0;
  static constexpr Error kEmpty{"ERR regular expression is empty"};
  constexpr int64_t kMostBytes = int64_t{512} * 1024;

  if (pattern.empty()) return kEmpty;
  for (const Remembered& known : remembered) {
    if (known.pattern == pattern && known.letters == letters) return known.regex;
  }
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  options.set_max_mem(kMostBytes);
  options.set_never_capture(true);
  options.set_dot_nl(true);
  Regex regex;
  regex.compiled_ = std::make_shared<RE2>(RK_TRY(to_re2_syntax(pattern, letters)), options);
  if (!regex.compiled_->ok()) return invalid_regex(describe(regex.compiled_->error_code()));
  regex.steps_ = regex.compiled_->ProgramSize();
  remembered[oldest++ % remembered.size()] = {std::string(pattern), letters, regex};
  return regex;
}

bool Regex::is_found_in(std::string_view text) const {
  return compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

bool RegexBudget::allows(const Regex& regex, std::string_view text) {
  // A search cannot be interrupted. This many steps take a few seconds at worst.
  constexpr size_t kMostStepsAtOnce = size_t{1} << 28;
  constexpr size_t kStepsBetweenTimings = size_t{1} << 20;
  constexpr int64_t kNsPerSearch = 500;
  constexpr int64_t kNsPerByte = 20;

  const size_t steps = (text.size() + 1) * regex.most_steps_per_byte();
  is_spent_ |= steps > kMostStepsAtOnce;
  allowed_ns_ += kNsPerSearch + kNsPerByte * static_cast<int64_t>(text.size());
  untimed_steps_ += steps;
  if (untimed_steps_ > kStepsBetweenTimings) {
    untimed_steps_ = 0;
    const int64_t now_ns = system_clock().thread_cpu_ns();
    start_ns_ = start_ns_.value_or(now_ns);
    is_spent_ |= now_ns - *start_ns_ > allowed_ns_;
  }
  return !is_spent_;
}

}  // namespace rk::arrays
