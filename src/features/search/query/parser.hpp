// Reads the query language. docs/search.md has the grammar.
#pragma once

#include "features/search/query/node.hpp"
#include "features/search/query/options.hpp"

namespace rk::search {

inline constexpr size_t kLongestQuery = size_t{1} << 20;
inline constexpr size_t kDeepestQuery = 128;
inline constexpr size_t kMostQueryClauses = 65536;

// The tree has views of the options' parameters, and points to the definition's fields.
Result<Query> parse_query(const Definition& definition, std::string_view text, const QueryOptions& options);

}  // namespace rk::search
