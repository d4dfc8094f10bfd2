// Picks the page of hits that FT.SEARCH shows.
#pragma once

#include "features/search/query/query.hpp"
#include "features/search/results/request.hpp"

namespace rk::search {

struct Ranked {
  Hit hit;
  expression::Value sort_key;  // Missing without SORTBY.
};

// Without SORTBY the best score comes first. A document without the sort field comes last. Of equals, the one
// that was written first comes first, or with DESC last. The keys may point into the arena.
Result<std::vector<Ranked>> rank_page(const Index& index, const SearchRequest& request,
                                      const Matches& matches, JsonForm form, expression::Arena& arena,
                                      TimeLimit& limit);

}  // namespace rk::search
