// Reads a range of one series, with its filters and aggregation.
#pragma once

#include "redkite/base/status.hpp"
#include "types/time_series/series.hpp"

namespace rk::series {

enum class Direction : uint8_t { kForward, kReverse };

struct Query {
  // Bounds the work that EMPTY can ask of one command, which no stored data does.
  static constexpr size_t kMostEmptyValues = 4'000'000;

  size_t row_width() const { return std::max<size_t>(aggregators.size(), 1); }

  Direction direction = Direction::kForward;
  Time from = 0;
  Time to = kLatest;
  size_t most_rows = SIZE_MAX;
  bool wants_latest = false;
  std::shared_ptr<const std::vector<Time>> only_times;  // Sorted, and not empty.
  std::optional<std::pair<double, double>> only_values;

  std::vector<Aggregator> aggregators;
  Buckets buckets;
  Time time_in_bucket = 0;  // What is added to a bucket's start, to give its row's time.
  bool wants_empty = false;
  size_t empty_values_left = kMostEmptyValues;
};

// Replaces `rows` with the result. A row is `row_width()` samples of one time. `latest` counts as a last
// sample.
Status run(Query& query, const Series& series, std::optional<Sample> latest, Samples& rows);

}  // namespace rk::series
