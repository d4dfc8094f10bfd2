// GROUPBY. Its rows have the keys, and then what each reducer gave. They are in the order of their first
// members.
#pragma once

#include "features/search/aggregate/steps/budget.hpp"
#include "features/search/aggregate/steps/reducer.hpp"
#include "features/search/aggregate/steps/row_set.hpp"

namespace rk::search::aggregate {

struct GroupStep {
  std::vector<Slot> keys;
  std::vector<std::unique_ptr<Reducer>> reducers;
};

class Grouper {
 public:
  Grouper(GroupStep step, Budget& budget)
      : step_(std::move(step)), budget_(budget), groups_(step_.keys.size()), key_(step_.keys.size()) {}

  // A row with an array for a key joins the group of each element. `steps` is what a copy of it would cost.
  Status add(Row row, size_t steps) { return choose_key(0, row, steps); }
  Result<Table> finish();

 private:
  Status choose_key(size_t place, Row row, size_t steps);
  Status choose_from(Value value, size_t place, Row row, size_t steps);
  Status add_to_group(Row row, size_t steps);

  GroupStep step_;
  Budget& budget_;
  RowSet groups_;
  std::vector<Value> key_;
  Arena arena_;
};

}  // namespace rk::search::aggregate
