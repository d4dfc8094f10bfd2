// Finding the places of a sorted set that lie within a shape.
#pragma once

#include <span>
#include <vector>

#include "types/geo/geohash.hpp"
#include "types/sorted_set/sorted_set.hpp"

namespace rk::geo {

struct Match {
  Scored place;
  Point point;
  double meters = 0;  // From the center, once measured.
};

// The first `limit` matches, in the order in which Redis lists unsorted results.
std::vector<Match> find_within(const Shape& shape, const SortedSet& places, size_t limit);
// Sorts measured matches by distance, ties staying in order, and keeps the first `count`.
void keep_first(std::vector<Match>& matches, Order order, size_t count);

}  // namespace rk::geo
