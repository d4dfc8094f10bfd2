// How close together the words of a document stand. Each part of a query has a sorted list of positions.
#pragma once

#include <span>

#include "features/search/match/matcher.hpp"

namespace rk::search {

struct Proximity {
  bool is_required() const { return slop.has_value() || is_in_order; }

  std::optional<int64_t> slop;  // The most other words between the first and the last.
  bool is_in_order = false;
};

// Whether one position can be picked from each list so. No list is empty.
bool are_close(std::span<const Positions> parts, Proximity proximity);

// The root of the sum of the squared gaps between neighbouring parts, or zero. No list is empty.
uint32_t spread_of(std::span<const Positions> parts);

}  // namespace rk::search
