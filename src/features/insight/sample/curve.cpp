#include "features/insight/sample/curve.hpp"

#include <algorithm>

namespace rk::insight {

void Curve::catch_up(const Keyspace::Stats& stats) {
  hits_ += static_cast<double>(stats.hits - std::min(counted_.hits, stats.hits));
  misses_ += static_cast<double>(stats.misses - std::min(counted_.misses, stats.misses));
  counted_ = stats;
}

void Curve::end_second(const Keyspace::Stats& stats) {
  constexpr double kShareKept = 0.999;  // Which halves a count in about twelve minutes.
  constexpr double kFewestLookupsKept = 1000;
  catch_up(stats);
  if (hits_ + misses_ < kFewestLookupsKept) return;
  hits_ *= kShareKept;
  misses_ *= kShareKept;
  for (double& misses : model_misses_) misses *= kShareKept;
}

std::vector<Curve::Point> Curve::points(const Keyspace::Stats& stats, size_t present_bytes) const {
  Curve latest = *this;
  latest.catch_up(stats);
  const double lookups = latest.hits_ + latest.misses_;
  if (lookups == 0) return {};

  // A smaller server adds misses of its own. A larger one is spared a share of the present ones.
  std::array<double, kSizeFactors.size()> misses{};
  const double modelled = model_misses_[kPresent];
  misses[kPresent] = latest.misses_;
  for (size_t i = kPresent; i-- > 0;)
    misses[i] =
        std::clamp(latest.misses_ + model_misses_[i] - modelled, std::min(misses[i + 1], lookups), lookups);
  for (size_t i = kPresent + 1; i < misses.size(); ++i)
    misses[i] = std::min(misses[i - 1], latest.misses_ * (modelled > 0 ? model_misses_[i] / modelled : 1));

  std::vector<Point> points;
  for (size_t i = 0; i < misses.size(); ++i) {
    points.push_back({.bytes = static_cast<size_t>(kSizeFactors[i] * static_cast<double>(present_bytes)),
                      .hit_rate = 1 - misses[i] / lookups});
  }
  return points;
}

}  // namespace rk::insight
