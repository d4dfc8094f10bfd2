// The FILTER of VSIM: an expression over the fields of an element's attributes, such as `.year > 1980`. It is
// compiled to steps for a stack, so no depth of brackets needs recursion.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "redkite/base/status.hpp"
#include "types/json/value.hpp"

namespace rk::vector_set {

class Filter {
 public:
  static constexpr size_t kLongestText = size_t{256} * 1024;
  static constexpr size_t kMostSteps = 4096;  // They all run for each candidate.

  static Result<Filter> compile(std::string_view text);

  // False if there are no attributes, or if the expression names a field that they lack.
  bool accepts(std::string_view attributes) const;

 private:
  class Compiler;

  enum class Operation : uint8_t {
    kConstant,
    kField,
    kBracket,
    kNot,
    kOr,
    kAnd,
    kEqual,
    kUnequal,
    kLess,
    kAtMost,
    kGreater,
    kAtLeast,
    kIn,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kRemainder,
    kPower,
  };

  struct Operand {
    enum class Kind : uint8_t { kNull, kNumber, kText, kList };

    double as_number() const;
    bool is_true() const;
    bool equals(const Operand& other) const;

    Kind kind = Kind::kNull;
    double number = 0;
    std::string text;
    std::vector<Operand> items;  // Of a list.
  };

  struct Step {
    Operation operation;
    Operand constant;
    size_t field = 0;  // Its place in fields_.
  };

  // However often the expression names it, it is read once for each element.
  struct Field {
    std::string quoted_name;
    Operand value;
  };

  static bool read(json::Value value, Operand& operand);
  static double apply(Operation operation, const Operand& left, const Operand& right);
  bool read_fields(std::string_view attributes) const;

  std::vector<Step> steps_;
  // Room for `accepts`: the element's fields, what each step gave, and the results that wait for an operator.
  mutable std::vector<Field> fields_;
  mutable std::vector<Operand> results_;
  mutable std::vector<const Operand*> stack_;
};

}  // namespace rk::vector_set
