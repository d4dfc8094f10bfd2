// Turns the matches of FT.AGGREGATE's query into the rows that its steps begin with.
#pragma once

#include "features/search/aggregate/request.hpp"

namespace rk::search::aggregate {

struct FirstRows {
  std::vector<std::string> names;
  Table table;
};

Result<FirstRows> find_first_rows(const Request& request, const Query& query, Run& run,
                                  size_t most_matches = SIZE_MAX);

// How many matches will probably satisfy a LIMIT that comes before any sorting or grouping; or else SIZE_MAX.
size_t likely_enough_matches(const Request& request);

}  // namespace rk::search::aggregate
