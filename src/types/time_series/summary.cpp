#include "types/time_series/summary.hpp"

#include <array>

#include "redkite/base/text.hpp"

namespace rk::series {
namespace {

constexpr std::array<std::string_view, 15> kAggregatorNames = {
    "min",   "max",   "sum",   "avg",   "count", "first",    "last",    "range",
    "std.p", "std.s", "var.p", "var.s", "twa",   "countnan", "countall"};

double time_between(Time one, Time other) {
  return static_cast<double>(one < other ? other - one : one - other);
}

double variance(const Summary& summary, uint64_t divisor) {
  if (summary.count == 1) return 0;
  const auto count = static_cast<double>(summary.count);
  const double mean = summary.sum / count;
  const double deviations = summary.squares - 2 * summary.sum * summary.sum / count + mean * mean * count;
  return std::max(deviations, 0.0) / static_cast<double>(divisor);
}

}  // namespace

std::string_view name_of(Aggregator aggregator) {
  return kAggregatorNames[static_cast<size_t>(aggregator) - 1];
}

std::optional<Aggregator> find_aggregator(std::string_view name) {
  for (size_t i = 0; i < kAggregatorNames.size(); ++i) {
    if (equals_ignoring_case(name, kAggregatorNames[i])) return static_cast<Aggregator>(i + 1);
  }
  return std::nullopt;
}

double interpolate(Sample one, Sample other, Time time) {
  if (other.time < one.time) std::swap(one, other);
  return one.value +
         time_between(one.time, time) * (other.value - one.value) / time_between(one.time, other.time);
}

void Summary::add_point(Sample point) {
  if (std::isnan(point.value)) return;
  if (last_point) {
    area += (last_point->value + point.value) * time_between(last_point->time, point.time) / 2;
  } else {
    first_point_time = point.time;
  }
  last_point = point;
}

void Summary::add_edge(Sample one, Sample other, Time edge) {
  add_point({edge, interpolate(one, other, edge)});
}

bool Summary::has_input_for(Aggregator aggregator) const {
  if (aggregator == Aggregator::kCountNan) return nans > 0;
  return count > 0 || (aggregator == Aggregator::kCountAll && nans > 0);
}

double Summary::result(Aggregator aggregator) const {
  using enum Aggregator;
  if (aggregator == kSum) return sum;
  if (aggregator == kCount) return static_cast<double>(count);
  if (aggregator == kCountNan) return static_cast<double>(nans);
  if (aggregator == kCountAll) return static_cast<double>(count + nans);
  if (count == 0) return NAN;
  switch (aggregator) {
    case kMin:
      return min;
    case kMax:
      return max;
    case kRange:
      return max - min;
    case kFirst:
      return first;
    case kLast:
      return last;
    case kAvg:
      return std::isfinite(sum) ? sum / static_cast<double>(count)
                                : scaled_sum / static_cast<double>(count) / kScale;
    case kVarP:
      return variance(*this, count);
    case kVarS:
      return variance(*this, count - 1);
    case kStdP:
      return std::sqrt(variance(*this, count));
    case kStdS:
      return std::sqrt(variance(*this, count - 1));
    default:
      if (!last_point) return NAN;
      if (last_point->time == first_point_time) return last_point->value;
      return area / time_between(first_point_time, last_point->time);
  }
}

}  // namespace rk::series
