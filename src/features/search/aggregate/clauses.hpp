// The clauses that FT.AGGREGATE and FT.HYBRID share, as they were written. They have views of the command's
// words.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "features/search/aggregate/words.hpp"

namespace rk::search::aggregate {

struct LoadClause {
  std::string_view source;  // Without an @.
  std::string_view name;
};

struct LoadAllClause {};

struct ApplyClause {
  std::string_view expression;
  std::string_view name;
};

struct FilterClause {
  std::string_view expression;
};

// SORTBY and LIMIT. As in Redis, all of them between two GROUPBYs make one clause, in the place of the first.
struct ArrangeClause {
  std::vector<NamedSortKey> keys;
  size_t offset = 0;
  std::optional<size_t> count;  // Zero asks only for the total.
};

struct ReduceClause {
  std::string_view function;
  Argv words;
  std::string name;
};

struct GroupClause {
  Argv keys;  // Each with its @.
  std::vector<ReduceClause> reducers;
};

using Clause = std::variant<LoadClause, LoadAllClause, ApplyClause, FilterClause, ArrangeClause, GroupClause>;

// Each `parse` reads what follows its keyword.
struct Clauses {
  Status parse_load(Args& args);
  Status parse_apply(Args& args);
  Status parse_filter(Args& args);
  Status parse_group(Args& args);
  Status parse_sort(Args& args);
  Status parse_limit(Args& args, size_t most_rows);
  // The present one, which is added if need be.
  ArrangeClause& arrangement();

  std::vector<Clause> list;
};

}  // namespace rk::search::aggregate
