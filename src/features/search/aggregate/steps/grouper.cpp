#include "features/search/aggregate/steps/grouper.hpp"

namespace rk::search::aggregate {

// Fills the key from `place` on, in every way that the row allows.
Status Grouper::choose_key(size_t place, Row row, size_t steps) {
  for (; place < key_.size(); ++place) {
    const Value value = row[step_.keys[place]];
    if (value.kind() == Value::Kind::kArray) return choose_from(value, place, row, steps);
    key_[place].set(value.is_missing() ? Value::null() : value);
  }
  return add_to_group(row, steps);
}

Status Grouper::choose_from(Value value, size_t place, Row row, size_t steps) {
  const bool is_array = value.kind() == Value::Kind::kArray;
  if (!is_array || value.items().empty()) {
    key_[place] = is_array ? Value::null() : value;
    return choose_key(place + 1, row, steps);
  }
  for (const Value element : value.items()) RK_TRY(choose_from(element, place, row, steps));
  return kOk;
}

Status Grouper::add_to_group(Row row, size_t steps) {
  const size_t next = groups_.size();
  const size_t group = key_.empty() && next == 1 ? 0 : groups_.add(key_, arena_);
  for (const auto& reducer : step_.reducers) {
    if (group == next) reducer->add_group();
    reducer->add(group, row, arena_);
    RK_TRY(budget_.spend(steps));
  }
  return budget_.spend(steps);
}

Result<Table> Grouper::finish() {
  Table table{.width = key_.size() + step_.reducers.size(), .docs = std::vector(groups_.size(), kNoDoc)};
  table.cells.reserve(table.size() * table.width);
  for (size_t group = 0; group < groups_.size(); ++group) {
    for (const Value value : groups_.row(group)) table.cells.push_back(value);
    for (const auto& reducer : step_.reducers) {
      table.cells.push_back(reducer->finish(group, arena_));
      RK_TRY(budget_.spend(Budget::steps_for(table.cells.back().bytes())));
    }
  }
  table.arena = std::move(arena_);
  return table;
}

}  // namespace rk::search::aggregate
