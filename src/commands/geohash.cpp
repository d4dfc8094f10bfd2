#include "commands/geohash.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

namespace rk::geo {
namespace {

constexpr int kFinestBits = 26;
constexpr double kEarthRadiusMeters = 6372797.560856;
constexpr double kHalfEquatorMeters = 20037726.37;
constexpr double kRadiansPerDegree = std::numbers::pi / 180;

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

Bounds bounds_of(const Area& area) {
  const auto [longitude, latitude] = area.center;
  const double height = area.half_height_meters / kEarthRadiusMeters / kRadiansPerDegree;
  const double nearest_pole = latitude < 0 ? latitude - height : latitude + height;
  const double width = area.half_width_meters / kEarthRadiusMeters /
                       std::cos(nearest_pole * kRadiansPerDegree) / kRadiansPerDegree;
  return {longitude - width, longitude + width, latitude - height, latitude + height};
}

// A grid whose cells are a little larger than the area. They get narrower toward the poles.
int grid_bits_for(const Area& area) {
  double reach =
      area.is_box ? std::hypot(area.half_width_meters, area.half_height_meters) : area.half_width_meters;
  if (reach == 0) return kFinestBits;
  int bits = -1;
  for (; reach < kHalfEquatorMeters; reach *= 2) ++bits;
  if (std::abs(area.center.latitude) > 66) --bits;
  if (std::abs(area.center.latitude) > 80) --bits;
  return std::clamp(bits, 1, kFinestBits);
}

double meters_along_meridian(Point a, Point b) {
  return kEarthRadiusMeters * std::abs(b.latitude * kRadiansPerDegree - a.latitude * kRadiansPerDegree);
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

// The haversine formula.
double meters_between(Point a, Point b) {
  const double across = std::sin((b.longitude * kRadiansPerDegree - a.longitude * kRadiansPerDegree) / 2);
  if (across == 0) return meters_along_meridian(a, b);
  const double from = a.latitude * kRadiansPerDegree;
  const double to = b.latitude * kRadiansPerDegree;
  const double along = std::sin((to - from) / 2);
  return 2 * kEarthRadiusMeters *
         std::asin(std::sqrt(along * along + std::cos(from) * std::cos(to) * across * across));
}

std::optional<double> Area::meters_to(Point point) const {
  if (is_box && (meters_along_meridian(point, center) > half_height_meters ||
                 meters_between(point, {center.longitude, point.latitude}) > half_width_meters)) {
    return std::nullopt;
  }
  const double meters = meters_between(center, point);
  if (!is_box && meters > half_width_meters) return std::nullopt;
  return meters;
}

std::vector<ScoreSpan> Area::cover() const {
  const Bounds bounds = bounds_of(*this);
  GridCell home(center, grid_bits_for(*this));
  const bool falls_short = home.moved(0, 1).north() < bounds.north ||
                           home.moved(0, -1).south() > bounds.south ||
                           home.moved(1, 0).east() < bounds.east || home.moved(-1, 0).west() > bounds.west;
  if (falls_short && home.bits > 1) home = GridCell(center, home.bits - 1);

  constexpr std::pair<int, int> kMoves[] = {{0, 0}, {0, 1},  {0, -1}, {1, 0},  {-1, 0},
                                            {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
  std::vector<ScoreSpan> spans;
  spans.reserve(std::size(kMoves));
  for (const auto& [east, north] : kMoves) {
    const bool out_of_reach =
        (north > 0 && home.north() > bounds.north) || (north < 0 && home.south() < bounds.south) ||
        (east > 0 && home.east() > bounds.east) || (east < 0 && home.west() < bounds.west);
    if (out_of_reach && home.bits > 1) continue;
    const ScoreSpan span = home.moved(east, north).scores();
    if (std::ranges::find(spans, span) == spans.end()) spans.push_back(span);
  }
  return spans;
}

}  // namespace rk::geo
