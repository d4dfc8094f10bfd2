// The condition of a step such as [?(@.price < 10 && @.name =~ "^a")].
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "types/json/path/path.hpp"

namespace re2 {
class RE2;
}

namespace rk::json {

// A regular expression, which takes time in proportion to the text. One that is malformed matches nothing.
class Pattern {
 public:
  explicit Pattern(std::string_view text);

  bool is_found_in(std::string_view text) const;
  size_t instruction_count() const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

// It stands for any number of values.
struct Term {
  enum class Source : uint8_t { kLiteral, kCurrent, kRoot };

  Source source = Source::kLiteral;
  std::string literal;  // Packed.
  std::vector<Step> steps;
};

struct Filter {
  enum class Test : uint8_t {
    kAnyOf,
    kAllOf,
    kExists,
    // These hold if they do for any value of the left term with any of the right.
    kEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kMatches,
    // This holds if kEqual does not.
    kNotEqual,
  };

  Test test;
  std::vector<Filter> parts;
  Term left;
  Term right;
  std::optional<Pattern> pattern;  // If the right term of kMatches is a literal.
};

// For the tests from kEqual to kGreaterOrEqual. Values of different kinds have no order, nor have containers.
bool compares(Value left, Filter::Test test, Value right);

}  // namespace rk::json
