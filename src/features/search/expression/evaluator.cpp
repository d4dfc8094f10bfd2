#include <array>
#include <cmath>

#include "features/search/expression/expression.hpp"
#include "features/search/expression/functions.hpp"

namespace rk::search::expression {

class Evaluator {
 public:
  Evaluator(const Expression& expression, std::span<const Value> values, Workspace& workspace)
      : expression_(expression), values_(values), workspace_(workspace) {}

  Result<Value> present_value(size_t id) {
    const Node& node = expression_.nodes_[id];
    if (node.operation == Operation::kConstant) return node.constant;
    const Value value = node.operation == Operation::kProperty ? read(node) : RK_TRY(value_of(node));
    if (!value.is_missing()) return value;
    return fail(
        "SEARCH_VALUE_NOT_FOUND Could not find the value for a parameter name, consider using EXISTS if "
        "applicable for {}",
        expression_.properties_[last_property_]);
  }

 private:
  using Operation = Expression::Operation;
  using Node = Expression::Node;

  static constexpr Error kNotNumeric{"SEARCH_NUMERIC_VALUE_INVALID Invalid numeric value"};
  static constexpr Error kNotComparable{"Error converting string"};

  Value read(const Node& node) {
    last_property_ = node.property;
    return values_[expression_.slots_[node.property]];
  }

  const Node& operand(const Node& node, size_t index) const {
    return expression_.nodes_[node.operands[index]];
  }

  Result<bool> holds(const Node& node, size_t index) {
    return is_true(RK_TRY(present_value(node.operands[index])));
  }

  // An operand whose whole content may be read.
  Result<Value> content(const Node& node, size_t index) {
    const Value value = RK_TRY(present_value(node.operands[index])).plain();
    RK_TRY(workspace_.handle(value.bytes()));
    return value;
  }

  // It may be missing.
  Result<Value> value_of(const Node& node) {
    switch (node.operation) {
      case Operation::kConstant:
        return node.constant;
      case Operation::kText:
        return Value::of(node.text);
      case Operation::kProperty:
        return read(node);
      case Operation::kCall:
        return call(node);
      case Operation::kExists:
        return Value::of_truth(!RK_TRY(value_of(operand(node, 0))).is_missing());
      case Operation::kCase:
        return value_of(operand(node, RK_TRY(holds(node, 0)) ? 1 : 2));
      case Operation::kNot:
        return Value::of_truth(!RK_TRY(holds(node, 0)));
      case Operation::kOr:
        return Value::of_truth(RK_TRY(holds(node, 0)) || RK_TRY(holds(node, 1)));
      case Operation::kAnd:
        return Value::of_truth(RK_TRY(holds(node, 0)) && RK_TRY(holds(node, 1)));
      default:
        break;
    }
    const Value left = RK_TRY(content(node, 0));
    const Value right = RK_TRY(content(node, 1));
    if (node.operation < Operation::kAdd) return comparison(node.operation, compare(left, right));
    const auto a = to_number(left);
    const auto b = to_number(right);
    if (!a || !b) return kNotNumeric;
    return Value::of(arithmetic(node.operation, *a, *b));
  }

  Result<Value> call(const Node& node) {
    const size_t count = node.operands.size();
    std::array<Value, 4> few;
    const std::span<Value> arguments =
        count <= few.size() ? std::span(few).first(count) : workspace_.arena.allocate<Value>(count);
    for (size_t i = 0; i < count; ++i) arguments[i] = RK_TRY(content(node, i));
    return node.function->run({node.function->name, arguments, workspace_});
  }

  static Result<Value> comparison(Operation operation, std::optional<int> sign) {
    if (operation == Operation::kEqual) return Value::of_truth(sign == 0);
    if (operation == Operation::kUnequal) return Value::of_truth(sign != 0);
    if (!sign) return kNotComparable;
    if (*sign == 0)
      return Value::of_truth(operation == Operation::kAtMost || operation == Operation::kAtLeast);
    return Value::of_truth((*sign < 0) == (operation == Operation::kLess || operation == Operation::kAtMost));
  }

  static double arithmetic(Operation operation, double a, double b) {
    switch (operation) {
      case Operation::kAdd:
        return a + b;
      case Operation::kSubtract:
        return a - b;
      case Operation::kMultiply:
        return a * b;
      case Operation::kDivide:
        return a / b;
      case Operation::kRemainder:
        return std::fmod(a, b);
      default:
        return std::pow(a, b);
    }
  }

  const Expression& expression_;
  std::span<const Value> values_;
  Workspace& workspace_;
  size_t last_property_ = 0;
};

Result<Value> Expression::evaluate(std::span<const Value> values, Workspace& workspace) const {
  return Evaluator(*this, values, workspace).present_value(root_);
}

}  // namespace rk::search::expression
