// The search of VSIM.
#pragma once

#include <utility>
#include <vector>

#include "types/vector_set/filter.hpp"
#include "types/vector_set/vector_set.hpp"

namespace rk::vector_set {

struct Query {
  size_t count = 10;
  size_t width = 100;   // Of the walk, unless the count is more.
  double farthest = 2;  // The greatest distance that can match.
  bool is_exact = false;
  std::optional<Filter> filter;
  // How wide a filter may make the walk. The default is a hundred times the count.
  std::optional<size_t> widest;
};

struct Match {
  bool operator<(const Match& other) const {
    return std::pair(distance, node) < std::pair(other.distance, other.node);
  }

  float distance;
  Node node;
};

// Nearest first.
std::vector<Match> find_nearest(const VectorBox& set, const Vector& probe, const Query& query);

}  // namespace rk::vector_set
