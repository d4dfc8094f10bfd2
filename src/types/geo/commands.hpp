// What the files of the geo commands share.
#pragma once

#include "types/geo/geohash.hpp"
#include "types/sorted_set/commands.hpp"

namespace rk {

// longitude latitude
Result<geo::Point> take_point(Args& args);
Result<double> take_meters_per_unit(Args& args);

std::optional<geo::Point> place_of(const SortedSet& places, std::string_view name);
// Always with four decimals.
Ok reply_with_distance(Reply& reply, double distance);

}  // namespace rk
