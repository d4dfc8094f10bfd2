#include "types/json/text/syntax.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include "types/json/stored/packed.hpp"

namespace rk::json {
namespace {

// Each step returns whether all is well so far.
class SyntaxChecker {
 public:
  explicit SyntaxChecker(std::string_view text) : text_(text) {}

  std::optional<std::string> check() {
    if (value(0) && (!skip_space() || reject_next("trailing characters"))) return std::nullopt;
    const std::string_view read = text_.substr(0, at_);
    return fmt::format("{} at line {} column {}", fault_, 1 + std::ranges::count(read, '\n'),
                       read.size() - (read.rfind('\n') + 1));
  }

 private:
  bool more() const { return at_ < text_.size(); }
  // Returns whether anything follows.
  bool skip_space() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return more();
  }
  bool take(char wanted) {
    const bool taken = more() && text_[at_] == wanted;
    at_ += taken ? 1 : 0;
    return taken;
  }
  // The place of a fault is the last byte that has been read.
  bool reject(std::string_view fault) {
    fault_ = fault;
    return false;
  }
  bool reject_next(std::string_view fault, std::string_view at_end = "EOF while parsing a value") {
    if (!more()) return reject(at_end);
    ++at_;
    return reject(fault);
  }

  bool value(size_t depth) {
    const char first = skip_space() ? text_[at_] : '\0';
    if (first == '[' || first == '{') return container(depth + 1);
    if (first == '-' || (first >= '0' && first <= '9')) return number();
    if (take('"')) return string();
    for (const std::string_view word : {"true", "false", "null"}) {
      if (first != word[0]) continue;
      return std::ranges::all_of(word, [this](char letter) { return take(letter); }) ||
             reject_next("expected ident");
    }
    return reject_next("expected value");
  }

  bool container(size_t depth) {
    const bool is_object = text_[at_++] == '{';
    if (depth > kDeepestNesting) return reject("recursion limit exceeded");
    const char closer = is_object ? '}' : ']';
    for (size_t count = 0;; ++count) {
      if (!skip_space()) return reject(is_object ? kInObject : "EOF while parsing a list");
      if (take(closer)) return true;
      if (count > 0 && !take(','))
        return reject_next(is_object ? "expected `,` or `}`" : "expected `,` or `]`");
      if (skip_space() && take(closer)) return reject("trailing comma");
      if ((is_object && !name()) || !value(depth)) return false;
    }
  }

  bool name() {
    if (!take('"')) return reject_next("key must be a string");
    return string() && ((skip_space() && take(':')) || reject_next("expected `:`", kInObject));
  }

  bool number() {
    const NumberShape shape = shape_of_number(text_.substr(at_));
    at_ += shape.size;
    if (!shape.is_well_formed) return reject_next("invalid number");
    return finite_number(text_.substr(at_ - shape.size, shape.size)) || reject("number out of range");
  }

  bool string() {
    while (!take('"')) {
      if (!more() || static_cast<uint8_t>(text_[at_]) < ' ')
        return reject_next(R"(control character (\u0000-\u001F) found while parsing a string)", kInString);
      if (text_[at_++] == '\\' && !escape()) return false;
    }
    return true;
  }

  bool escape() {
    constexpr unsigned kSurrogateMask = 0xFC00;
    constexpr unsigned kLeading = 0xD800;
    constexpr unsigned kTrailing = 0xDC00;
    constexpr std::string_view kLone = "lone leading surrogate in hex escape";
    if (!take('u')) {
      return std::ranges::any_of(std::string_view(R"("\/bfnrt)"),
                                 [this](char letter) { return take(letter); }) ||
             reject_next("invalid escape", kInString);
    }
    unsigned unit = 0;
    if (!code_unit(unit)) return false;
    if ((unit & kSurrogateMask) != kLeading) return (unit & kSurrogateMask) != kTrailing || reject(kLone);
    if (!take('\\') || !take('u')) return reject_next("unexpected end of hex escape", kInString);
    return code_unit(unit) && ((unit & kSurrogateMask) == kTrailing || reject(kLone));
  }

  bool code_unit(unsigned& unit) {
    const std::string_view digits = text_.substr(at_, 4);
    at_ += digits.size();
    if (digits.size() < 4) return reject(kInString);
    return std::from_chars(digits.data(), end_of(digits), unit, 16).ptr == end_of(digits) ||
           reject("invalid escape");
  }

  static constexpr std::string_view kInObject = "EOF while parsing an object";
  static constexpr std::string_view kInString = "EOF while parsing a string";

  std::string_view text_;
  size_t at_ = 0;
  std::string_view fault_;
};

}  // namespace

std::optional<double> finite_number(std::string_view text) {
  double number = 0;
  fast_float::from_chars(text.data(), end_of(text), number);
  return std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<std::string> find_syntax_error(std::string_view text) { return SyntaxChecker(text).check(); }

}  // namespace rk::json
