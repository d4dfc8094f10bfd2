#include "types/geo/geohash.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string_view>

namespace rk::geo {
namespace {

constexpr int kFinestBits = 26;
constexpr double kHalfEquatorMeters = 20037726.37;

// Degrees from -limit to limit, cut into 2^bits steps.
struct Axis {
  double limit;

  uint32_t step_of(double degrees, int bits) const {
    return static_cast<uint32_t>((degrees + limit) / (2 * limit) * (1 << bits));
  }
  double start_of(uint32_t step, int bits) const { return -limit + step * 1.0 / (1 << bits) * (2 * limit); }
  double middle_of(uint32_t step) const {
    return std::clamp((start_of(step, kFinestBits) + start_of(step + 1, kFinestBits)) / 2, -limit, limit);
  }
};

constexpr Axis kLongitude{180};
constexpr Axis kLatitude{85.05112878};
constexpr Axis kStandardLatitude{90};

// Mask i has runs of 2^i ones and zeros.
constexpr uint64_t kRuns[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                              0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};

uint64_t spread_to_even_bits(uint64_t bits) {
  for (int i = 4; i >= 0; --i) bits = (bits | bits << (1 << i)) & kRuns[i];
  return bits;
}

uint32_t gather_even_bits(uint64_t bits) {
  bits &= kRuns[0];
  for (int i = 0; i <= 4; ++i) bits = (bits | bits >> (1 << i)) & kRuns[i + 1];
  return bits;
}

struct GridCell {
  GridCell(Point point, int bits, Axis latitude = kLatitude)
      : column(kLongitude.step_of(point.longitude, bits)),
        row(latitude.step_of(point.latitude, bits)),
        bits(bits) {}

  // The grid wraps around.
  GridCell moved(int east, int north) const {
    GridCell cell = *this;
    if (east != 0) cell.column = (column + east) % (1U << bits);
    if (north != 0) cell.row = (row + north) % (1U << bits);
    return cell;
  }

  double west() const { return kLongitude.start_of(column, bits); }
  double east() const { return kLongitude.start_of(column + 1, bits); }
  double south() const { return kLatitude.start_of(row, bits); }
  double north() const { return kLatitude.start_of(row + 1, bits); }

  uint64_t code() const { return spread_to_even_bits(column) << 1 | spread_to_even_bits(row); }
  ScoreSpan scores() const {
    const int shift = 2 * (kFinestBits - bits);
    return {static_cast<double>(code() << shift), static_cast<double>((code() + 1) << shift)};
  }

  uint32_t column;
  uint32_t row;
  int bits;
};

struct Bounds {
  double west;
  double east;
  double south;
  double north;
};

Bounds bounds_of(const std::vector<Point>& corners) {
  const auto [westmost, eastmost] = std::ranges::minmax(corners, {}, &Point::longitude);
  const auto [southmost, northmost] = std::ranges::minmax(corners, {}, &Point::latitude);
  return {westmost.longitude, eastmost.longitude, southmost.latitude, northmost.latitude};
}

Bounds bounds_of(const Shape& shape) {
  if (!shape.corners.empty()) return bounds_of(shape.corners);
  const auto [longitude, latitude] = shape.center;
  const double height = shape.half_height_meters / kEarthRadiusMeters / kRadiansPerDegree;
  const double nearest_pole = latitude < 0 ? latitude - height : latitude + height;
  const double width = shape.half_width_meters / kEarthRadiusMeters /
                       std::cos(nearest_pole * kRadiansPerDegree) / kRadiansPerDegree;
  return {longitude - width, longitude + width, latitude - height, latitude + height};
}

// A grid whose cells are a little larger than the shape. They get narrower toward the poles.
int grid_bits_for(const Shape& shape) {
  double reach =
      shape.is_box ? std::hypot(shape.half_width_meters, shape.half_height_meters) : shape.half_width_meters;
  if (reach == 0) return kFinestBits;
  int bits = -1;
  for (; reach < kHalfEquatorMeters; reach *= 2) ++bits;
  if (std::abs(shape.center.latitude) > 66) --bits;
  if (std::abs(shape.center.latitude) > 80) --bits;
  return std::clamp(bits, 1, kFinestBits);
}

// ZADD may have stored any score. Those out of range convert as they do on x86-64.
uint64_t code_of(double score) {
  if (score >= 0x1p64) return 0;
  return score >= 0 ? static_cast<uint64_t>(score) : static_cast<int64_t>(std::max(score, -0x1p63));
}

}  // namespace

bool can_be_indexed(Point point) {
  return std::abs(point.longitude) <= kLongitude.limit && std::abs(point.latitude) <= kLatitude.limit;
}

double score_of(Point point) { return GridCell(point, kFinestBits).scores().min; }

Point point_of(double score) {
  const uint64_t code = code_of(score);
  return {kLongitude.middle_of(gather_even_bits(code >> 1)), kLatitude.middle_of(gather_even_bits(code))};
}

std::string geohash_text(Point point) {
  constexpr std::string_view kLetters = "0123456789bcdefghjkmnpqrstuvwxyz";
  constexpr int kBitsPerLetter = 5;
  const uint64_t code = GridCell(point, kFinestBits, kStandardLatitude).code();
  std::string text;
  for (int shift = 2 * kFinestBits - kBitsPerLetter; shift >= 0; shift -= kBitsPerLetter) {
    text += kLetters[(code >> shift) % kLetters.size()];
  }
  return text + '0';  // Too few bits are left for the last letter.
}

double meters_along_meridian(Point a, Point b) {
  return kEarthRadiusMeters * std::abs(b.latitude * kRadiansPerDegree - a.latitude * kRadiansPerDegree);
}

// The haversine formula.
double meters_between(Point a, Point b) {
  const double across = std::sin((b.longitude * kRadiansPerDegree - a.longitude * kRadiansPerDegree) / 2);
  if (across == 0) return meters_along_meridian(a, b);
  const double from = a.latitude * kRadiansPerDegree;
  const double to = b.latitude * kRadiansPerDegree;
  const double along = std::sin((to - from) / 2);
  const double haversine = along * along + std::cos(from) * std::cos(to) * across * across;
  return 2 * kEarthRadiusMeters * std::asin(std::sqrt(std::min(haversine, 1.0)));  // Rounding can pass 1.
}

Shape Shape::polygon(std::vector<Point> corners) {
  double x = 0;
  double y = 0;
  double z = 0;
  for (const auto& [longitude, latitude] : corners) {
    const double from_axis = std::cos(latitude * kRadiansPerDegree);
    x += from_axis * std::cos(longitude * kRadiansPerDegree);
    y += from_axis * std::sin(longitude * kRadiansPerDegree);
    z += std::sin(latitude * kRadiansPerDegree);
  }
  const Point center{std::atan2(y, x) / kRadiansPerDegree,
                     std::atan2(z, std::sqrt(x * x + y * y)) / kRadiansPerDegree};
  const Bounds bounds = bounds_of(corners);
  double reach = 0;
  for (const double longitude : {bounds.west, bounds.east}) {
    for (const double latitude : {bounds.south, bounds.north})
      reach = std::max(reach, meters_between(center, {longitude, latitude}));
  }
  return {.center = center,
          .half_width_meters = reach,
          .half_height_meters = reach,
          .corners = std::move(corners)};
}

Cover::Cover(const Shape& shape) {
  const Bounds bounds = bounds_of(shape);
  GridCell home(shape.center, grid_bits_for(shape));
  const bool falls_short = home.moved(0, 1).north() < bounds.north ||
                           home.moved(0, -1).south() > bounds.south ||
                           home.moved(1, 0).east() < bounds.east || home.moved(-1, 0).west() > bounds.west;
  if (falls_short && home.bits > 1) home = GridCell(shape.center, home.bits - 1);

  constexpr std::pair<int, int> kMoves[] = {{0, 0}, {0, 1},  {0, -1}, {1, 0},  {-1, 0},
                                            {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
  for (const auto& [east, north] : kMoves) {
    const bool out_of_reach =
        (north > 0 && home.north() > bounds.north) || (north < 0 && home.south() < bounds.south) ||
        (east > 0 && home.east() > bounds.east) || (east < 0 && home.west() < bounds.west);
    if (out_of_reach && home.bits > 1) continue;
    const ScoreSpan span = home.moved(east, north).scores();
    if (std::count(cells.begin(), cells.begin() + size, span) == 0) cells.at(size++) = span;
  }
}

}  // namespace rk::geo
