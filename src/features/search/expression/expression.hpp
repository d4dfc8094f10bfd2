// The language of APPLY and FILTER, and of FT.CREATE's FILTER.
//
//   Expression filter = RK_TRY(Expression::parse("@age >= 18 && startswith(@__key, 'user:')"));
//   const Value values[] = {Value::of(21.0), Value::of("user:7")};  // One for each of filter.properties().
//   Workspace workspace;
//   const bool passes = is_true(RK_TRY(filter.evaluate(values, workspace)));
#pragma once

#include <string>
#include <vector>

#include "features/search/expression/value.hpp"
#include "features/search/expression/workspace.hpp"

namespace rk::search::expression {

struct Function;

class Expression {
 public:
  static constexpr size_t kLongestText = size_t{64} << 10;
  static constexpr size_t kMostDepth = 1000;
  // matched_terms() reads an array from a property of this name, which no expression can spell.
  static constexpr std::string_view kMatchedTerms = "matched_terms()";

  static Result<Expression> parse(std::string_view text);

  // The names that it reads, once each and without their @.
  const std::vector<std::string>& properties() const { return properties_; }
  // From now on, property i is read from `values[slots[i]]` rather than from `values[i]`.
  void read_from(std::vector<size_t> slots) { slots_ = std::move(slots); }

  // The result is never missing. It may point into the values, the workspace or this expression.
  Result<Value> evaluate(std::span<const Value> values, Workspace& workspace) const;
  // How many operations an evaluation takes at most.
  size_t size() const { return nodes_.size(); }

 private:
  friend class Parser;
  friend class Evaluator;

  enum class Operation : uint8_t {
    kConstant,
    kText,
    kProperty,
    kCall,
    kExists,
    kCase,
    kNot,
    kOr,
    kAnd,
    kEqual,
    kUnequal,
    kLess,
    kAtMost,
    kGreater,
    kAtLeast,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kRemainder,
    kPower,
  };

  struct Node {
    Operation operation = Operation::kConstant;
    std::vector<size_t> operands;  // Earlier nodes.
    Value constant;
    std::string text;
    size_t property = 0;
    const Function* function = nullptr;
    size_t depth = 1;
  };

  std::vector<Node> nodes_;
  size_t root_ = 0;
  std::vector<std::string> properties_;
  std::vector<size_t> slots_;
};

}  // namespace rk::search::expression
