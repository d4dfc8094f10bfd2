// Ways for FT.AGGREGATE to give a page of rows without finding every match.
#pragma once

#include "features/search/aggregate/request.hpp"

namespace rk::search::aggregate {

struct Shortcut {
  // For a LIMIT that comes before any sorting or grouping. A FILTER may leave it wanting more.
  size_t most_matches = SIZE_MAX;

  // For SORTBY on a numeric field: the query, kept to that field's best values. If it has `least_matches`,
  // they include all that the sort would keep.
  std::optional<Query> narrowed;
  size_t least_matches = 0;
  std::optional<size_t> total;  // Of the query as it was, if that is known.
};

Shortcut find_shortcut(const Index& index, const Request& request, const Query& query);

}  // namespace rk::search::aggregate
