// What the clauses and the reducers have in common in their grammar.
#pragma once

#include <vector>

#include "features/search/arguments.hpp"

namespace rk::search::aggregate {

// How many rows SORTBY gives without MAX or LIMIT.
inline constexpr size_t kDefaultRowCount = 10;

inline std::string_view without_at(std::string_view name) {
  return name.substr(name.starts_with('@') ? 1 : 0);
}

struct NamedSortKey {
  std::string_view name;
  bool is_descending = false;
};

// @property [ASC | DESC] ...
Result<std::vector<NamedSortKey>> parse_sort_keys(Argv words);

}  // namespace rk::search::aggregate
