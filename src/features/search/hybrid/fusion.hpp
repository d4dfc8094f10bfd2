// Runs the two searches of FT.HYBRID, and makes one ranking of them.
#pragma once

#include "features/search/hybrid/request.hpp"

namespace rk::search::hybrid {

struct FusedHit {
  DocId doc;
  double score = 0;
  std::optional<double> text_score;
  std::optional<double> vector_score;  // A similarity: the nearer, the higher.
};

struct FusedMatches {
  std::vector<FusedHit> hits;  // The best first.
  bool has_too_many_expansions;
};

Result<FusedMatches> find_fused(const Index& index, const Request& request, TimeLimit& limit,
                                Profile* profile);

}  // namespace rk::search::hybrid
