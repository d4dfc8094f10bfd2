// Compiling a filter, by the shunting yard: an operator waits until one that binds less tightly comes.

#include <algorithm>
#include <optional>

#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "types/json/text/strings.hpp"
#include "types/vector_set/filter.hpp"

namespace rk::vector_set {
namespace {

bool is_in_field_name(char c) { return is_ascii_letter(c) || is_digit(c) || c == '_' || c == '-'; }
bool is_white_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace

class Filter::Compiler {
 public:
  explicit Compiler(std::string_view text) : text_(text), rest_(text) {}

  Result<Filter> run() && {
    const bool is_sound = compile_all();
    if (is_too_long())
      return fail("ERR a FILTER expression may have at most {} operands and operators", kMostSteps);
    if (!is_sound) {
      // As in Redis, it shows the place of a fault in a list, and otherwise the whole expression.
      const std::string_view near = bad_item_.value_or(text_);
      return fail("ERR syntax error in FILTER expression near: {}", near.substr(0, near.find('\0')));
    }
    filter_.results_.resize(filter_.steps_.size());
    return std::move(filter_);
  }

 private:
  struct Operator {
    std::string_view text;
    Operation operation;
    int tightness;
  };

  // Each comes before any that it starts with.
  static constexpr Operator kOperators[] = {
      {"||", Operation::kOr, 1},      {"or", Operation::kOr, 1},       {"&&", Operation::kAnd, 2},
      {"and", Operation::kAnd, 2},    {"==", Operation::kEqual, 3},    {"!=", Operation::kUnequal, 3},
      {"<=", Operation::kAtMost, 3},  {"<", Operation::kLess, 3},      {">=", Operation::kAtLeast, 3},
      {">", Operation::kGreater, 3},  {"in", Operation::kIn, 3},       {"+", Operation::kAdd, 4},
      {"-", Operation::kSubtract, 4}, {"**", Operation::kPower, 6},    {"*", Operation::kMultiply, 5},
      {"/", Operation::kDivide, 5},   {"%", Operation::kRemainder, 5}, {"!", Operation::kNot, 7},
      {"not", Operation::kNot, 7},    {"(", Operation::kBracket, 0},
  };

  static bool is_prefix(const Operator& op) {
    return op.operation == Operation::kNot || op.operation == Operation::kBracket;
  }

  bool is_too_long() const { return filter_.steps_.size() > kMostSteps; }

  bool compile_all() {
    bool wants_operand = true;
    for (take_while(is_white_space); !rest_.empty() && !is_too_long(); take_while(is_white_space)) {
      if (take(")")) {
        emit_waiting(1);
        if (wants_operand || waiting_.empty()) return false;
        waiting_.pop_back();
      } else if (const Operator* op = wants_operand && starts_number() ? nullptr : take_operator()) {
        if (is_prefix(*op) != wants_operand) return false;
        // Only powers group from the right.
        if (!is_prefix(*op)) emit_waiting(op->tightness + (op->operation == Operation::kPower ? 1 : 0));
        waiting_.push_back(op);
        wants_operand = true;
      } else {
        if (!compile_operand() || !wants_operand) return false;
        wants_operand = false;
      }
    }
    emit_waiting(1);
    return !wants_operand && waiting_.empty();
  }

  void emit_waiting(int least_tightness) {
    for (; !waiting_.empty() && waiting_.back()->tightness >= least_tightness; waiting_.pop_back()) {
      filter_.steps_.push_back({waiting_.back()->operation});
    }
  }

  bool compile_operand() {
    if (take(".")) {
      const std::string name = json::quoted(take_while(is_in_field_name));
      std::vector<Field>& fields = filter_.fields_;
      const size_t place = std::ranges::find(fields, name, &Field::quoted_name) - fields.begin();
      if (place == fields.size()) fields.push_back({name});
      filter_.steps_.push_back({.operation = Operation::kField, .field = place});
      return true;
    }
    std::optional<Operand> constant = take("[") ? take_list() : take_scalar();
    if (constant) filter_.steps_.push_back({Operation::kConstant, std::move(*constant)});
    return constant.has_value();
  }

  // A comma may follow the last item.
  std::optional<Operand> take_list() {
    Operand list{Operand::Kind::kList};
    for (take_while(is_white_space); !take("]"); take_while(is_white_space)) {
      bad_item_ = rest_;
      std::optional<Operand> item = take_scalar();
      if (!item) return std::nullopt;
      list.items.push_back(std::move(*item));
      take_while(is_white_space);
      bad_item_ = rest_;
      if (!take(",") && !rest_.starts_with(']')) return std::nullopt;
    }
    bad_item_.reset();
    return list;
  }

  std::optional<Operand> take_scalar() {
    const std::string_view start = rest_;
    std::optional<Operand> scalar;
    if (starts_number()) {
      scalar = take_number();
    } else if (rest_.starts_with('"') || rest_.starts_with('\'')) {
      scalar = take_text();
    } else if (take("null")) {
      scalar = Operand();
    } else if (take("true") || take("false")) {
      scalar = Operand{Operand::Kind::kNumber, start.starts_with('t') ? 1.0 : 0.0};
    }
    return scalar;
  }

  bool starts_number() const {
    const std::string_view digits = rest_.substr(rest_.starts_with('-') ? 1 : 0);
    return !digits.empty() && is_digit(digits[0]);
  }

  std::optional<Operand> take_number() {
    const std::string_view start = rest_;
    take("-");
    take_while([](char c) { return is_digit(c) || c == '.'; });
    if (rest_.starts_with('e') || rest_.starts_with('E')) {
      rest_.remove_prefix(1);
      if (!take("-")) take("+");
      take_while(is_digit);
    }
    const std::optional<double> number = to_double(start.substr(0, start.size() - rest_.size()));
    if (!number) return std::nullopt;
    return Operand{Operand::Kind::kNumber, *number};
  }

  // A backslash escapes a quote or another backslash, and otherwise stands for itself.
  std::optional<Operand> take_text() {
    Operand operand{Operand::Kind::kText};
    for (size_t i = 1; i < rest_.size(); ++i) {
      if (rest_[i] == rest_[0]) {
        rest_.remove_prefix(i + 1);
        return operand;
      }
      if (rest_[i] == '\\' && rest_.substr(i + 1, 1).find_first_of("\"'\\") == 0) ++i;
      operand.text += rest_[i];
    }
    return std::nullopt;
  }

  const Operator* take_operator() {
    for (const Operator& op : kOperators) {
      if (take(op.text)) return &op;
    }
    return nullptr;
  }

  // A word of letters must not be followed by another letter.
  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    if (is_ascii_letter(word[0]) && rest_.size() > word.size() && is_ascii_letter(rest_[word.size()]))
      return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string_view take_while(bool (*belongs)(char)) {
    size_t size = 0;
    while (size < rest_.size() && belongs(rest_[size])) ++size;
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::string_view text_;
  std::string_view rest_;
  std::optional<std::string_view> bad_item_;  // With all that follows it.
  std::vector<const Operator*> waiting_;
  Filter filter_;
};

Result<Filter> Filter::compile(std::string_view text) {
  static constexpr Error kTooLong{"ERR a FILTER expression may have at most 256 KB"};
  if (text.size() > kLongestText) return kTooLong;
  return Compiler(text).run();
}

}  // namespace rk::vector_set
