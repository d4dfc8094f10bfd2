// The hit rate that servers of other sizes would get. The models say how the misses change with size, and the
// server's own exact count fixes their level. That cancels most of the luck in which keys were sampled.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "redkite/keyspace/keyspace.hpp"

namespace rk::insight {

class Curve {
 public:
  static constexpr std::array<double, 5> kSizeFactors = {0.25, 0.5, 1, 2, 4};
  static constexpr size_t kPresent = 2;
  static constexpr size_t kDouble = 3;

  struct Point {
    size_t bytes;
    double hit_rate;
  };

  // It counts lookups from these figures on.
  explicit Curve(const Keyspace::Stats& stats) : counted_(stats) {}

  void count_model_misses(size_t model, double misses) { model_misses_[model] += misses; }
  void end_second(const Keyspace::Stats& stats);

  // One for each factor, or none if there has been no lookup.
  std::vector<Point> points(const Keyspace::Stats& stats, size_t present_bytes) const;

 private:
  void catch_up(const Keyspace::Stats& stats);

  Keyspace::Stats counted_;
  // All of these fade with time.
  double hits_ = 0;
  double misses_ = 0;
  std::array<double, kSizeFactors.size()> model_misses_{};
};

}  // namespace rk::insight
