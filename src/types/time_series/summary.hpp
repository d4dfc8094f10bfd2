// Aggregators, and the buckets of time to which they apply.
#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "types/time_series/chunk.hpp"

namespace rk::series {

// The numbers are those of Redis's files.
enum class Aggregator : uint8_t {
  kMin = 1,
  kMax,
  kSum,
  kAvg,
  kCount,
  kFirst,
  kLast,
  kRange,
  kStdP,
  kStdS,
  kVarP,
  kVarS,
  kTwa,
  kCountNan,
  kCountAll,
};

// In lower case.
std::string_view name_of(Aggregator aggregator);
std::optional<Aggregator> find_aggregator(std::string_view name);

// The value at `time` on the line between two samples.
double interpolate(Sample one, Sample other, Time time);

struct Buckets {
  // The first bucket is cut short if it would begin before time 0.
  Time start_of(Time time) const {
    const Time into = offset_of(time);
    return into > time ? 0 : time - into;
  }
  // The start of the next bucket.
  Time end_of(Time time) const { return time + duration - offset_of(time); }
  Time offset_of(Time time) const { return (time + (duration - alignment % duration)) % duration; }

  Time duration = 1;
  Time alignment = 0;
};

// All that any aggregator needs to know of a bucket's samples. They may come in either order of time.
struct Summary {
  void add(double value) {
    if (std::isnan(value)) [[unlikely]] {
      ++nans;
      return;
    }
    if (count++ == 0) first = value;
    last = value;
    min = std::min(min, value);
    max = std::max(max, value);
    sum += value;
    squares += value * value;
    scaled_sum += value * kScale;
  }
  // For the time-weighted average, which takes the samples and the points on the bucket's edges.
  void add_point(Sample point);
  // The edge lies between the two samples. Nothing is known about it if either is NaN.
  void add_edge(Sample one, Sample other, Time edge);

  // Whether any sample counts for this aggregator.
  bool has_input_for(Aggregator aggregator) const;
  double result(Aggregator aggregator) const;

  // Keeps a sum of huge values finite, for their average.
  static constexpr double kScale = 0x1p-64;

  uint64_t count = 0;
  uint64_t nans = 0;
  double sum = 0;
  double squares = 0;
  double scaled_sum = 0;
  double min = INFINITY;
  double max = -INFINITY;
  double first = NAN;
  double last = NAN;
  double area = 0;
  Time first_point_time = 0;
  std::optional<Sample> last_point;
};

}  // namespace rk::series
