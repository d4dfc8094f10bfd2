// Places on the globe as sorted-set scores. A score interleaves 26 bits of longitude with 26 of latitude, so
// every cell of a coarser grid is one range of scores.
//
// The constants and the order of the arithmetic decide the last digit of replies and of stored scores, which
// must equal Redis's.
#pragma once

#include <array>
#include <numbers>
#include <string>
#include <vector>

namespace rk::geo {

inline constexpr double kEarthRadiusMeters = 6372797.560856;
inline constexpr double kRadiansPerDegree = std::numbers::pi / 180;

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
double meters_along_meridian(Point a, Point b);

// The scores from `min` up to, but not including, `max`.
struct ScoreSpan {
  double min;
  double max;

  bool operator==(const ScoreSpan&) const = default;
};

// A circle, a box or a polygon.
struct Shape {
  // Its center is the direction of the mean of its corners, seen from the middle of the earth.
  static Shape polygon(std::vector<Point> corners);

  Point center;
  bool is_box = false;
  // How far it reaches from the center. For a circle both are the radius.
  double half_width_meters = 0;
  double half_height_meters = 0;
  // Of a polygon, whose edges are straight on a map with an even grid. Its reach is that of a circle around
  // it.
  std::vector<Point> corners;
};

// The cells that cover a shape, in the order in which Redis lists unsorted results.
struct Cover {
  static constexpr size_t kMostCells = 9;

  explicit Cover(const Shape& shape);

  std::array<ScoreSpan, kMostCells> cells;
  size_t size = 0;
};

}  // namespace rk::geo
