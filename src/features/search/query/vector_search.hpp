// Runs a query's KNN and VECTOR_RANGE clauses.
#pragma once

#include "features/search/index/index.hpp"
#include "features/search/query/node.hpp"
#include "features/search/time_limit.hpp"

namespace rk::search {

Status check_vector_size(const Field& field, std::string_view vector);

// Nearest first, and without documents that are due. `allowed` is sorted. If time runs out, it gives none.
Result<std::vector<vectors::Match>> search_vectors(const Index& index, const Node& node,
                                                   std::optional<std::span<const DocId>> allowed,
                                                   TimeLimit& limit);

}  // namespace rk::search
