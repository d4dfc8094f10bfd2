// The clauses of an aggregation, with each name turned into a slot. It has no views of the command's words.
//
// A property is loaded just before the first step that reads it, or else as the reply is written. So
// `LOAD 3 a b c SORTBY 1 @n MAX 10` opens ten documents, however many match.
#pragma once

#include "features/search/aggregate/clauses.hpp"
#include "features/search/aggregate/steps/grouper.hpp"
#include "features/search/aggregate/steps/loader.hpp"
#include "features/search/aggregate/steps/sorter.hpp"
#include "features/search/expression/expression.hpp"

namespace rk::search::aggregate {

struct LoadStep {
  std::vector<Load> loads;
};

struct ApplyStep {
  expression::Expression expression;
  Slot slot;
};

struct FilterStep {
  expression::Expression expression;
};

// Both figures count down.
struct LimitStep {
  size_t rows_to_skip;
  size_t rows_to_pass;
};

struct RowStep {
  std::variant<LoadStep, ApplyStep, FilterStep, LimitStep> action;
  size_t rows_passed = 0;
};

// Each row goes through the steps on its own. The end gathers them all for the next stage.
struct Stage {
  std::vector<RowStep> steps;
  size_t width = 0;
  std::variant<std::monostate, SortStep, GroupStep> end;
};

struct Plan {
  // FT.ALTER moves the fields that selectors point to.
  void select_again(const Definition& definition);

  std::vector<Stage> stages;  // Only the last has no end.
  std::vector<Load> last_loads;
  Layout layout;            // Of the last stage.
  bool counts_all = false;  // A limit does not stop the total from rising.
};

struct PlanRequest {
  static constexpr size_t kMostClauses = 4096;  // Each property of LOAD or GROUPBY, and each REDUCE, is one.

  const Definition& definition;
  const Clauses& clauses;
  std::vector<std::string> given;  // The properties that the first rows already have.
  JsonForm form;
  size_t most_rows;
  bool is_for_cursor = false;
};

Result<Plan> make_plan(const PlanRequest& request);

}  // namespace rk::search::aggregate
