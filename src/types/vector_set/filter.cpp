// Running a filter. As in Redis, whatever is not a number counts as one where a number is needed.

#include "types/vector_set/filter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "redkite/base/numbers.hpp"
#include "types/json/text/parser.hpp"

namespace rk::vector_set {

double Filter::Operand::as_number() const {
  if (kind == Kind::kText) return to_double(text).value_or(0);
  return kind == Kind::kNumber ? number : 0;
}

bool Filter::Operand::is_true() const {
  if (kind == Kind::kNumber) return number != 0;
  return kind == Kind::kText ? !text.empty() : kind == Kind::kList;
}

bool Filter::Operand::equals(const Operand& other) const {
  if (kind == Kind::kText && other.kind == Kind::kText) return text == other.text;
  if (kind == Kind::kNull || other.kind == Kind::kNull) return kind == other.kind;
  return as_number() == other.as_number();
}

// Returns false for an object, or an array that has one, since no expression can use those.
bool Filter::read(json::Value value, Operand& operand) {
  switch (value.kind()) {
    case json::Kind::kNull:
      operand.kind = Operand::Kind::kNull;
      return true;
    case json::Kind::kBoolean:
      operand.kind = Operand::Kind::kNumber;
      operand.number = value.as_bool() ? 1 : 0;
      return true;
    case json::Kind::kInteger:
    case json::Kind::kFloat:
      operand.kind = Operand::Kind::kNumber;
      operand.number = value.as_double();
      return true;
    case json::Kind::kString: {
      std::string room;
      operand.kind = Operand::Kind::kText;
      operand.text = value.as_text(room);
      return true;
    }
    case json::Kind::kArray:
      operand.kind = Operand::Kind::kList;
      operand.items.clear();
      for (json::Items items(value); items.next();) {
        if (!read(items.value(), operand.items.emplace_back())) return false;
      }
      return true;
    case json::Kind::kObject:
      break;
  }
  return false;
}

double Filter::apply(Operation operation, const Operand& left, const Operand& right) {
  const auto truth = [](bool condition) { return condition ? 1.0 : 0.0; };
  switch (operation) {
    case Operation::kNot:
      return truth(!right.is_true());
    case Operation::kOr:
      return truth(left.is_true() || right.is_true());
    case Operation::kAnd:
      return truth(left.is_true() && right.is_true());
    case Operation::kEqual:
      return truth(left.equals(right));
    case Operation::kUnequal:
      return truth(!left.equals(right));
    case Operation::kLess:
      return truth(left.as_number() < right.as_number());
    case Operation::kAtMost:
      return truth(left.as_number() <= right.as_number());
    case Operation::kGreater:
      return truth(left.as_number() > right.as_number());
    case Operation::kAtLeast:
      return truth(left.as_number() >= right.as_number());
    case Operation::kIn:
      if (right.kind == Operand::Kind::kList) {
        return truth(
            std::ranges::any_of(right.items, [&](const Operand& item) { return item.equals(left); }));
      }
      // Unlike string::find, memmem takes linear time on any text.
      return truth(left.kind == Operand::Kind::kText && right.kind == Operand::Kind::kText &&
                   memmem(right.text.data(), right.text.size(), left.text.data(), left.text.size()) !=
                       nullptr);
    case Operation::kAdd:
      return left.as_number() + right.as_number();
    case Operation::kSubtract:
      return left.as_number() - right.as_number();
    case Operation::kMultiply:
      return left.as_number() * right.as_number();
    case Operation::kDivide:
      return left.as_number() / right.as_number();
    case Operation::kRemainder:
      return std::fmod(left.as_number(), right.as_number());
    default:
      RK_DCHECK(operation == Operation::kPower);
      return std::pow(left.as_number(), right.as_number());
  }
}

// Returns false if one is missing, or of no use.
bool Filter::read_fields(std::string_view attributes) const {
  if (fields_.empty()) return true;
  Result<json::Parsed> parsed = json::parse(attributes);
  if (!parsed.ok() || !parsed->value().is(json::Kind::kObject)) return false;
  return std::ranges::all_of(fields_, [&](Field& field) {
    const std::optional<json::Value> member = parsed->value().member(field.quoted_name);
    return member && read(*member, field.value);
  });
}

bool Filter::accepts(std::string_view attributes) const {
  if (attributes.empty() || !read_fields(attributes)) return false;
  stack_.clear();
  for (size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    if (step.operation == Operation::kConstant) {
      stack_.push_back(&step.constant);
    } else if (step.operation == Operation::kField) {
      stack_.push_back(&fields_[step.field].value);
    } else {
      Operand& result = results_[i];
      const Operand& right = *stack_.back();
      if (step.operation != Operation::kNot) stack_.pop_back();
      result.kind = Operand::Kind::kNumber;
      result.number = apply(step.operation, *stack_.back(), right);
      stack_.back() = &result;
    }
  }
  return stack_.back()->is_true();
}

}  // namespace rk::vector_set
