// The functions that expressions can call.
#pragma once

#include "features/search/expression/value.hpp"
#include "features/search/expression/workspace.hpp"

namespace rk::search::expression {

// They are as many as the function takes, plain, and none is missing.
struct Arguments {
  // These fail if the argument is of another kind.
  Result<std::string_view> text(size_t index) const;
  Result<double> number(size_t index) const;

  std::string_view function;
  std::span<const Value> values;
  Workspace& workspace;
};

struct Function {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  Result<Value> (*run)(const Arguments&);  // Null for those that choose which arguments to evaluate.
};

// In any letter case.
Result<const Function*> find_function(std::string_view name, size_t argument_count);

std::span<const Function> text_functions();
std::span<const Function> time_functions();

}  // namespace rk::search::expression
