// Places on the globe as sorted-set scores. A score interleaves 26 bits of longitude with 26 of latitude, so
// every cell of a coarser grid is one range of scores.
//
// The constants and the order of the arithmetic decide the last digit of replies and of stored scores, which
// must equal Redis's.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rk::geo {

struct Point {
  double longitude = 0;
  double latitude = 0;
};

// The poles lie outside the Mercator square.
bool can_be_indexed(Point point);
double score_of(Point point);
// The middle of the score's cell. Any score gives some point.
Point point_of(double score);
// The standard 11-letter geohash.
std::string geohash_text(Point point);

double meters_between(Point a, Point b);

// The scores from `min` up to, but not including, `max`.
struct ScoreSpan {
  double min;
  double max;

  bool operator==(const ScoreSpan&) const = default;
};

// A circle or a box to search.
struct Area {
  Point center;
  bool is_box = false;
  // How far it reaches from the center. For a circle both are the radius.
  double half_width_meters = 0;
  double half_height_meters = 0;

  // The distance from the center, if the point is inside.
  std::optional<double> meters_to(Point point) const;
  // Up to nine cells that cover the area, in the order in which Redis lists unsorted results.
  std::vector<ScoreSpan> cover() const;
};

}  // namespace rk::geo
