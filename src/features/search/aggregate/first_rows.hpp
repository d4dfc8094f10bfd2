// Turns the matches of FT.AGGREGATE's query into the rows that its steps begin with.
#pragma once

#include "features/search/aggregate/request.hpp"

namespace rk::search::aggregate {

// Up to this many matches come in Redis's order, which is by age. More come in the index's own order, so that
// a page of them can be given without finding them all.
inline constexpr size_t kMostMatchesByAge = 200;

struct FirstRows {
  std::vector<std::string> names;
  Table table;
};

Result<FirstRows> find_first_rows(const Request& request, const Query& query, Run& run,
                                  size_t most_matches = SIZE_MAX);

}  // namespace rk::search::aggregate
