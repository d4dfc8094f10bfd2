#include "types/t_digest/summary.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace rk {
namespace {

// How far a centroid's own value reaches from its middle, in ranks.
double exact_reach(const Centroid& centroid) { return centroid.weight == 1 ? 0.5 : 0; }

// The plain formulas round as Redis's do. Near the largest doubles they overflow, and then this one is used.
double or_between(double plain, double low, double high, double share) {
  return std::clamp(std::isfinite(plain) ? plain : std::lerp(low, high, share), low, high);
}

}  // namespace

void join_neighbours(std::vector<Centroid>& centroids, double total_weight, double compression) {
  if (centroids.size() < 2) return;
  const double scale = compression / (2 * std::numbers::pi * total_weight * std::log(total_weight));
  const auto room_at = [total_weight](double rank) {
    const double fraction = rank / total_weight;
    return fraction * (1 - fraction);
  };
  size_t kept = 0;
  Centroid open = centroids[0];
  double before = 0;
  double room_before = 0;
  for (const Centroid next : std::span(centroids).subspan(1)) {
    const double weight = open.weight + next.weight;
    if (weight * scale <= room_before && weight * scale <= room_at(before + weight)) {
      const double mean = open.mean + (next.mean - open.mean) * next.weight / weight;
      // Each mean waits for the last, so the usual case is kept to a branch that the processor predicts.
      if (mean >= open.mean && mean <= next.mean) [[likely]] {
        open = {mean, weight};
      } else {
        open = {or_between(mean, open.mean, next.mean, next.weight / weight), weight};
      }
    } else {
      before += open.weight;
      room_before = room_at(before);
      centroids[kept++] = open;
      open = next;
    }
  }
  centroids[kept] = open;
  centroids.resize(kept + 1);
}

double Summary::quantile(double fraction) const {
  const double rank = fraction * weight;
  if (rank < 1) return min;
  if (rank > weight - 1) return max;
  double middle = centroids[0].weight / 2;
  for (size_t i = 0; i + 1 < centroids.size(); ++i) {
    const Centroid& left = centroids[i];
    const Centroid& right = centroids[i + 1];
    const double next_middle = middle + (left.weight + right.weight) / 2;
    if (next_middle > rank) {
      const double from_left = rank - middle - exact_reach(left);
      const double to_right = next_middle - rank - exact_reach(right);
      if (from_left < 0) return left.mean;
      if (to_right <= 0) return right.mean;
      const double span = from_left + to_right;
      return or_between((left.mean * to_right + right.mean * from_left) / span, left.mean, right.mean,
                        from_left / span);
    }
    middle = next_middle;
  }
  return centroids.back().mean;
}

double Summary::fraction_below(double value) const {
  if (value < min) return 0;
  if (value > max) return 1;
  double below = 0;
  size_t next = 0;
  for (; next < centroids.size() && centroids[next].mean < value; ++next) below += centroids[next].weight;
  if (next == centroids.size()) return 1 - 0.5 / weight;
  const Centroid& right = centroids[next];
  if (next == 0 || right.mean == value) {
    if (next + 1 == centroids.size() && right.weight == 1) return 1 - 0.5 / weight;
    double equal = 0;
    for (; next < centroids.size() && centroids[next].mean == value; ++next) equal += centroids[next].weight;
    return (below + equal / 2) / weight;
  }
  const Centroid& left = centroids[next - 1];
  const double start = below - left.weight / 2 + exact_reach(left);
  const double span = (left.weight + right.weight) / 2 - exact_reach(left) - exact_reach(right);
  const double share = (value / 2 - left.mean / 2) / (right.mean / 2 - left.mean / 2);
  const double plain = span * (value - left.mean) / (right.mean - left.mean);
  return (start + or_between(plain, 0, span, share)) / weight;
}

double Summary::trimmed_mean(double low_fraction, double high_fraction) const {
  const double first = std::floor(weight * low_fraction);
  const double end = std::ceil(weight * high_fraction);
  double sum = 0;
  double before = 0;
  for (const Centroid& centroid : centroids) {
    sum += centroid.mean * std::max(0.0, std::min(before + centroid.weight, end) - std::max(before, first));
    before += centroid.weight;
    if (before >= end) break;
  }
  return sum / (end - first);
}

}  // namespace rk
