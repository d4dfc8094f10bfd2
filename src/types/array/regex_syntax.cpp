#include "types/array/regex_syntax.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "redkite/base/text.hpp"

namespace rk::arrays {
namespace {

bool is_one_of(char c, std::string_view choices) { return choices.find(c) != std::string_view::npos; }

class Rewriter {
 public:
  explicit Rewriter(std::string_view pattern) : rest_(pattern) {}

  Result<std::string> rewrite() {
    while (!rest_.empty()) RK_TRY(rewrite_next());
    return std::move(out_);
  }

 private:
  char next() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }
  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }
  // All up to `end`, which is dropped, or else all that is left.
  std::string_view take_until(std::string_view end) {
    const std::string_view taken = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(taken.size());
    take(end);
    return taken;
  }
  std::optional<unsigned> take_number(int base = 10, size_t most_digits = 9) {
    unsigned number = 0;
    const std::string_view digits = rest_.substr(0, most_digits);
    const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), number, base);
    if (problem != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - digits.begin());
    return number;
  }
  void put_byte(char c) { out_ += fmt::format("\\x{:02x}", static_cast<uint8_t>(c)); }
  // RE2 would ignore the case of Latin-1 letters too, and so confuse the bytes of UTF-8.
  void put_literal(char c) {
    if (static_cast<uint8_t>(c) <= INT8_MAX) return put_byte(c);
    out_ += "(?-i:";
    put_byte(c);
    out_ += ')';
  }

  Status rewrite_next() {
    const bool was_at_start = at_start_;
    const char c = next();
    at_start_ = c == '(' || c == '|';
    if (was_at_start && is_one_of(c, "*+?{")) out_ += "(?:)";  // In Redis they repeat nothing.
    if (c == '\\') return rewrite_escape();
    if (c == '[') return rewrite_set();
    if (c == '{') return rewrite_bounds();
    if (c == '(') return rewrite_opening();
    if (c == ')' && open_groups_ > 0) {
      --open_groups_;
      out_ += c;
    } else if (is_one_of(c, "^$.|*+?")) {
      out_ += c;
    } else {
      put_literal(c);
    }
    return kOk;
  }

  Status rewrite_opening() {
    out_ += '(';
    ++open_groups_;
    if (!take("?")) return kOk;
    const size_t flags = rest_.find_first_not_of("i-");
    if (flags == std::string_view::npos || !is_one_of(rest_[flags], ":)"))
      return invalid_regex("Invalid regexp");
    if (rest_[flags] == ')') --open_groups_;
    out_.append("?").append(rest_.substr(0, flags + 1));
    rest_.remove_prefix(flags + 1);
    return kOk;
  }

  Status rewrite_escape() {
    static constexpr Error kBackreference{"ERR regular expression backreferences are not supported"};
    if (rest_.empty()) return invalid_regex("Trailing backslash");
    const char c = next();
    if (c >= '0' && c <= '9') return kBackreference;
    if (c == 'x') return rewrite_hex();
    if (is_one_of(c, "dDwWbBafnrt")) {
      out_.append({'\\', c});
    } else if (c == 's' || c == 'S') {
      out_ += c == 's' ? "[[:space:]]" : "[^[:space:]]";
    } else if (c == '<' || c == '>') {
      out_ += "\\b";
    } else if (c == 'Q') {
      for (const char quoted : take_until("\\E")) put_literal(quoted);
    } else {
      put_literal(c == 'e' ? '\x1b' : c);
    }
    return kOk;
  }

  Status rewrite_hex() {
    const bool in_braces = take("{");
    const unsigned code = take_number(16, in_braces ? 8 : 2).value_or(0);
    if (in_braces && (!take("}") || code > UINT8_MAX)) return invalid_regex("Missing '}'");
    put_literal(static_cast<char>(code));
    return kOk;
  }

  Status rewrite_bounds() {
    constexpr unsigned kMostRepeats = 255;
    const std::optional<unsigned> least = take_number();
    const bool has_comma = take(",");
    const std::optional<unsigned> most = has_comma ? take_number() : least;
    if (std::max(least, most) > kMostRepeats)
      return invalid_regex("Maximum repetition in {} larger than 255");
    if (rest_.empty()) return invalid_regex("Missing '}'");
    if (!take("}") || (!least && !has_comma) || (most && least > most))
      return invalid_regex("Invalid contents of {}");
    out_ += fmt::format("{{{},{}}}", least.value_or(0), most ? std::to_string(*most) : "");
    return kOk;
  }

  // Inside brackets, a backslash stands for itself.
  Status rewrite_set() {
    out_ += take("^") ? "[^" : "[";
    for (bool is_first = true; is_first || !take("]"); is_first = false) {
      if (rest_.empty()) return invalid_regex("Missing ']'");
      if (take("[.") || take("[=")) return invalid_regex("Unknown collating element");
      if (take("[:")) {
        RK_TRY(rewrite_class());
        continue;
      }
      const char low = next();
      put_byte(low);
      if (rest_.size() < 2 || rest_[1] == ']' || !take("-")) continue;
      const char high = next();
      if (static_cast<uint8_t>(low) > static_cast<uint8_t>(high))
        return invalid_regex("Invalid character range");
      out_ += '-';
      put_byte(high);
    }
    out_ += ']';
    return kOk;
  }

  Status rewrite_class() {
    constexpr std::string_view kClasses =
        "alnum alpha blank cntrl digit graph lower print punct space upper xdigit";
    const std::string_view name = take_until(":]");
    if (std::ranges::count(split_at(kClasses, " "), name) == 0)
      return invalid_regex("Unknown character class name");
    out_ += fmt::format("[:{}:]", name);
    return kOk;
  }

  std::string_view rest_;
  std::string out_;
  size_t open_groups_ = 0;
  bool at_start_ = true;  // Of the pattern, a group or an alternative.
};

}  // namespace

Result<std::string> to_re2_syntax(std::string_view pattern, LetterCase letters) {
  return (letters == LetterCase::kIgnore ? "(?i)" : "") + RK_TRY(Rewriter(pattern).rewrite());
}

}  // namespace rk::arrays
