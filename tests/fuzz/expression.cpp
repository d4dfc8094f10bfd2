// The input is an expression of APPLY, a line break, and a text for its properties to hold.

#include "features/search/expression/expression.hpp"

#include "fuzz/target.hpp"

namespace rk::test {

void fuzz(std::string_view input) {
  using namespace search::expression;
  Result<Expression> expression = Expression::parse(take_line(input));
  if (!expression.ok()) return;

  const Value pair[] = {Value::of(2.5), Value::of(input)};
  const Value choices[] = {Value::of(input), Value::of(-7.0), Value(), Value::null(),
                           Value::of(Value::Kind::kArray, pair)};
  std::vector<Value> values;
  for (const std::string& name : expression->properties()) {
    values.push_back(choices[static_cast<unsigned char>(name[0]) % std::size(choices)]);
  }
  Workspace workspace;
  Result<Value> result = expression->evaluate(values, workspace);
  if (!result.ok()) return;

  require(!result->is_missing(), "a result is never missing");
  Arena arena;
  const Value copy = result->kept_in(arena);
  require(order(copy, *result) == 0 && hash({&copy, 1}) == hash({&*result, 1}), "a copy is equal");
  for (const Value other : choices)
    require(order(copy, other) == -order(other, copy), "the order is antisymmetric");
}

}  // namespace rk::test
