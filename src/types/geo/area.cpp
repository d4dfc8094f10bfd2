#include "types/geo/area.hpp"

#include <algorithm>
#include <cmath>

namespace rk::geo {
namespace {

// Bounds on a number that is dear to work out.
struct Estimate {
  double low;
  double high;
};

// The square of the sine of half an angle.
Estimate haversine_of(double radians) {
  const double square = radians * radians / 4;
  return {square * std::max(1 - square / 3, 0.0), square};
}

// From inside, a ray to the east crosses an odd number of edges.
bool is_in_polygon(Point point, std::span<const Point> corners) {
  size_t crossings = 0;
  Point previous = corners.back();
  for (const Point corner : corners) {
    const Point edge{previous.longitude - corner.longitude, previous.latitude - corner.latitude};
    const bool meets_parallel = (corner.latitude > point.latitude) != (previous.latitude > point.latitude);
    previous = corner;
    if (!meets_parallel) continue;
    const double meeting =
        corner.longitude + edge.longitude * (point.latitude - corner.latitude) / edge.latitude;
    if (meeting > point.longitude) ++crossings;
  }
  return crossings % 2 == 1;
}

// Tells whether points lie in a shape, as Redis's arithmetic does. Bounds on the haversine formula settle all
// but those near the edge without trigonometry.
class Sieve {
 public:
  explicit Sieve(const Shape& shape)
      : shape_(shape),
        latitude_(shape.center.latitude * kRadiansPerDegree),
        cosine_(std::cos(latitude_)),
        sine_(std::sin(latitude_)) {
    constexpr double kRoundingMargin = 1e-9;
    const double angle = shape.half_width_meters / kEarthRadiusMeters;
    // Beyond a radian the bounds are too loose to be of use.
    const Estimate edge = haversine_of(std::min(angle, 1.0));
    edge_ = {edge.low * (1 - kRoundingMargin), angle < 1 ? edge.high * (1 + kRoundingMargin) : INFINITY};
  }

  bool holds(Point point) const {
    if (!shape_.corners.empty()) return is_in_polygon(point, shape_.corners);
    if (shape_.is_box && meters_along_meridian(point, shape_.center) > shape_.half_height_meters)
      return false;
    const Estimate haversine = estimate(point);
    if (haversine.high < edge_.low) return true;
    if (haversine.low > edge_.high) return false;
    const double meters = shape_.is_box ? meters_between(point, {shape_.center.longitude, point.latitude})
                                        : meters_between(shape_.center, point);
    return meters <= shape_.half_width_meters;
  }

 private:
  // Of the way to the center of a circle, or to the meridian through that of a box.
  Estimate estimate(Point point) const {
    const double north = point.latitude * kRadiansPerDegree - latitude_;
    const Estimate across =
        haversine_of(point.longitude * kRadiansPerDegree - shape_.center.longitude * kRadiansPerDegree);
    // The cosine of the point's latitude, by Taylor's theorem.
    const double tangent = cosine_ - sine_ * north;
    const Estimate cosine{std::max(tangent - north * north / 2, 0.0), tangent + north * north / 2};
    if (shape_.is_box) return {cosine.low * cosine.low * across.low, cosine.high * cosine.high * across.high};
    const Estimate along = haversine_of(north);
    return {along.low + cosine_ * cosine.low * across.low, along.high + cosine_ * cosine.high * across.high};
  }

  const Shape& shape_;
  double latitude_;  // Of the center, in radians.
  double cosine_;
  double sine_;
  Estimate edge_;
};

// For each cell. Neighbouring cells mostly lie close together in the set, so all are looked up in one pass.
std::array<Ranks, Cover::kMostCells> ranks_of(const Cover& cover, const SortedSet& places) {
  std::array<size_t, Cover::kMostCells> places_in_order{};
  std::array<double, 2 * Cover::kMostCells> scores;
  for (size_t i = 0; i < cover.size; ++i) {
    size_t& place = places_in_order[i];
    for (size_t other = 0; other < cover.size; ++other)
      place += cover.cells[other].min < cover.cells[i].min ? 2 : 0;
    scores[place] = cover.cells[i].min;
    scores[place + 1] = cover.cells[i].max;
  }
  std::array<size_t, 2 * Cover::kMostCells> counts;
  places.count_below_each({scores.data(), 2 * cover.size}, counts.data());
  std::array<Ranks, Cover::kMostCells> ranks;
  for (size_t i = 0; i < cover.size; ++i)
    ranks[i] = {counts[places_in_order[i]], counts[places_in_order[i] + 1]};
  return ranks;
}

}  // namespace

std::vector<Match> find_within(const Shape& shape, const SortedSet& places, size_t limit) {
  constexpr size_t kPage = 64;
  const Sieve sieve(shape);
  std::vector<Match> matches;
  matches.reserve(std::min(places.size(), kPage));
  const auto consider = [&](Scored place) {
    const Point point = point_of(place.score);
    if (sieve.holds(point)) matches.push_back({place, point});
  };
  for (const auto [begin, end] : ranks_of(Cover(shape), places)) {
    for (size_t rank = begin; rank < end && matches.size() < limit; rank += kPage) {
      places.visit({rank, std::min(rank + kPage, end)}, Order::kAscending, consider);
    }
  }
  matches.resize(std::min(matches.size(), limit));
  return matches;
}

void keep_first(std::vector<Match>& matches, Order order, size_t count) {
  // Keys are quicker to move than matches.
  std::vector<std::pair<double, size_t>> keys(matches.size());
  for (size_t i = 0; i < keys.size(); ++i)
    keys[i] = {order == Order::kAscending ? matches[i].meters : -matches[i].meters, i};
  count = std::min(count, keys.size());
  const auto before = [](const auto& a, const auto& b) {
    return a.first < b.first || (a.first == b.first && a.second < b.second);
  };
  if (count < keys.size()) {
    std::partial_sort(keys.begin(), keys.begin() + count, keys.end(), before);
  } else {
    std::sort(keys.begin(), keys.end(), before);
  }
  std::vector<Match> kept;
  kept.reserve(count);
  for (size_t i = 0; i < count; ++i) kept.push_back(matches[keys[i].second]);
  matches = std::move(kept);
}

}  // namespace rk::geo
