#include "types/geo/area.hpp"

#include <cmath>
#include <random>
#include <string>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace rk::geo {
namespace {

bool is_inside(const Shape& shape, Point point) {
  if (!shape.is_box) return meters_between(shape.center, point) <= shape.half_width_meters;
  return meters_along_meridian(point, shape.center) <= shape.half_height_meters &&
         meters_between(point, {shape.center.longitude, point.latitude}) <= shape.half_width_meters;
}

RC_GTEST_PROP(GeoArea, FindsWhatTheFullFormulaFindsInEachCell, (uint32_t seed)) {
  std::mt19937 random(seed);
  const auto within = [&](double limit) { return std::uniform_real_distribution(-limit, limit)(random); };
  const Point center{random() % 8 == 0 ? 180 : within(180), within(85)};
  const double degrees = std::pow(10, within(4) - 2);
  Owned<SortedSet> places;
  Point last;
  for (size_t i = 1 + random() % 400; i > 0; --i) {
    const double score = score_of({std::remainder(center.longitude + within(degrees), 360),
                                   std::clamp(center.latitude + within(degrees), -85.0, 85.0)});
    places->set(std::to_string(i), score);
    last = point_of(score);
  }
  // One place lies exactly on the edge.
  const bool is_box = random() % 2 == 0;
  const double reach =
      is_box ? meters_between(last, {center.longitude, last.latitude}) : meters_between(center, last);
  const Shape shape{center, is_box, reach, is_box ? meters_along_meridian(last, center) : reach};

  std::vector<std::string> expected;
  const Cover cover(shape);
  for (const ScoreSpan cell : std::span(cover.cells).first(cover.size)) {
    places->visit({0, places->size()}, Order::kAscending, [&](Scored place) {
      if (place.score >= cell.min && place.score < cell.max && is_inside(shape, point_of(place.score)))
        expected.emplace_back(place.name);
    });
  }
  std::vector<std::string> found;
  for (const Match& match : find_within(shape, *places, SIZE_MAX)) found.emplace_back(match.place.name);

  RC_ASSERT(found == expected);
}

}  // namespace
}  // namespace rk::geo
