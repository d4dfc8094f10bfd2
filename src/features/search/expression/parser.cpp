// From the loosest to the tightest, the operators are: ||, &&, !, the comparisons, + -, * / %, and ^.
#include <algorithm>

#include "features/search/expression/expression.hpp"
#include "features/search/expression/functions.hpp"
#include "features/search/expression/lexer.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/scope_exit.hpp"

namespace rk::search::expression {

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) {}

  Result<Expression> parse() {
    result_.root_ = RK_TRY(parse_from(kLoosest));
    if (lexer_.token().kind != Token::kEnd) return lexer_.syntax_error();
    return std::move(result_);
  }

 private:
  using Operation = Expression::Operation;
  using Node = Expression::Node;
  using NodeId = size_t;

  struct Operator {
    std::string_view sign;
    Operation operation;
    int level;
  };

  static constexpr int kLoosest = 1;
  static constexpr int kComparisons = 3;
  static constexpr int kPowers = 6;
  static constexpr Operator kOperators[] = {
      {"||", Operation::kOr, kLoosest},
      {"&&", Operation::kAnd, 2},
      {"==", Operation::kEqual, kComparisons},
      {"!=", Operation::kUnequal, kComparisons},
      {"<", Operation::kLess, kComparisons},
      {"<=", Operation::kAtMost, kComparisons},
      {">", Operation::kGreater, kComparisons},
      {">=", Operation::kAtLeast, kComparisons},
      {"+", Operation::kAdd, 4},
      {"-", Operation::kSubtract, 4},
      {"*", Operation::kMultiply, 5},
      {"/", Operation::kDivide, 5},
      {"%", Operation::kRemainder, 5},
      {"^", Operation::kPower, kPowers},
  };

  static Status too_deep() {
    return fail("SEARCH_LIMIT_OVER An expression may be at most {} operations deep", Expression::kMostDepth);
  }

  const Operator* next_operator() {
    lexer_.split_sign_from_number();
    for (const Operator& each : kOperators) {
      if (lexer_.is_at(each.sign)) return &each;
    }
    return nullptr;
  }

  // An operand, and then the operators of this level and of tighter ones.
  Result<NodeId> parse_from(int level) {
    const ScopeExit leave([this] { --nesting_; });
    if (++nesting_ > Expression::kMostDepth) return too_deep();
    NodeId left = RK_TRY(parse_operand());
    bool has_compared = false;
    for (const Operator* next = next_operator(); next != nullptr && next->level >= level;
         next = next_operator()) {
      if (next->level == kComparisons && has_compared) return lexer_.syntax_error();
      has_compared = next->level == kComparisons;
      lexer_.advance();
      const NodeId right = RK_TRY(parse_from(next->level == kPowers ? kPowers : next->level + 1));
      left = RK_TRY(add({.operation = next->operation, .operands = {left, right}}));
    }
    return left;
  }

  Result<NodeId> parse_operand() {
    if (lexer_.take("!")) return negate(RK_TRY(parse_from(kComparisons)));
    if (lexer_.take("(")) {
      const NodeId inner = RK_TRY(parse_from(kLoosest));
      if (!lexer_.take(")")) return lexer_.syntax_error();
      return inner;
    }
    const Token token = lexer_.token();
    if (token.kind == Token::kSign || token.kind == Token::kEnd) return lexer_.syntax_error();
    lexer_.advance();
    if (token.kind == Token::kName && lexer_.take("(")) return parse_call(token.text);
    return add_leaf(token);
  }

  Result<NodeId> add_leaf(const Token& token) {
    if (token.kind == Token::kNumber) return add({.constant = Value::of(*parse_number(token.text))});
    if (token.kind == Token::kText) return add({.operation = Operation::kText, .text = unquote(token.text)});
    if (token.kind == Token::kProperty) return add_property(token.text);
    if (token.text == "NULL") return add({.constant = Value::null()});
    if (lexer_.token().kind > Token::kSign) return lexer_.syntax_error();
    return fail("SEARCH_EXPR Unknown symbol '{}'", token.text);
  }

  Result<NodeId> parse_call(std::string_view name) {
    std::vector<NodeId> operands;
    if (!lexer_.take(")")) {
      do {
        operands.push_back(RK_TRY(parse_from(kLoosest)));
      } while (lexer_.take(","));
      if (!lexer_.take(")")) return lexer_.syntax_error();
    }
    return add_call(name, std::move(operands));
  }

  Result<NodeId> add_call(std::string_view name, std::vector<NodeId> operands) {
    const Function& function = *RK_TRY(find_function(name, operands.size()));
    if (function.name == "exists")
      return add({.operation = Operation::kExists, .operands = std::move(operands)});
    if (function.name == "case") return add({.operation = Operation::kCase, .operands = std::move(operands)});
    if (function.name == "matched_terms") {
      operands.insert(operands.begin(), RK_TRY(add_property(Expression::kMatchedTerms)));
    }
    return add({.operation = Operation::kCall, .operands = std::move(operands), .function = &function});
  }

  // Two negations cancel, so that !!5 is 5.
  Result<NodeId> negate(NodeId operand) {
    const Node& node = result_.nodes_[operand];
    if (node.operation == Operation::kNot) return node.operands[0];
    return add({.operation = Operation::kNot, .operands = {operand}});
  }

  Result<NodeId> add_property(std::string_view name) {
    const auto [found, is_new] = property_numbers_.try_emplace(std::string(name), result_.properties_.size());
    if (is_new) {
      result_.properties_.emplace_back(name);
      result_.slots_.push_back(found->second);
    }
    return add({.operation = Operation::kProperty, .property = found->second});
  }

  Result<NodeId> add(Node node) {
    for (const NodeId operand : node.operands)
      node.depth = std::max(node.depth, result_.nodes_[operand].depth + 1);
    if (node.depth > Expression::kMostDepth) return too_deep();
    result_.nodes_.push_back(std::move(node));
    return result_.nodes_.size() - 1;
  }

  Lexer lexer_;
  Expression result_;
  StringMap<size_t> property_numbers_;
  size_t nesting_ = 0;
};

Result<Expression> Expression::parse(std::string_view text) {
  if (text.size() > kLongestText) {
    return fail("SEARCH_LIMIT_OVER An expression may have at most {} bytes", kLongestText);
  }
  return Parser(text).parse();
}

}  // namespace rk::search::expression
