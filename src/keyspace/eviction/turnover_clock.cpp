#include "keyspace/eviction/turnover_clock.hpp"

#include <algorithm>

namespace rk {
namespace {

constexpr size_t kMostSpans = 128;

}  // namespace

TurnoverClock::TurnoverClock(int64_t second, int64_t tick)
    : lead_(tick - second), spans_{{.first = {second, tick}, .last = {second, tick}}} {}

void TurnoverClock::add_tick(int64_t second) {
  if (second > spans_.back().last.second) {
    if (spans_.size() == kMostSpans) merge_two_spans(second);
    const Moment present{second, tick_now(second)};
    spans_.push_back({.first = present, .last = present});
  }
  ++lead_;
  ++spans_.back().last.tick;
}

int64_t TurnoverClock::translate(int64_t value, int64_t Moment::*from, int64_t Moment::*to) const {
  const auto next =
      std::ranges::upper_bound(spans_, value, {}, [from](const Span& span) { return span.first.*from; });
  if (next == spans_.begin()) return next->first.*to - (next->first.*from - value);
  const auto [first, last] = *std::prev(next);
  if (value >= last.*from) return last.*to + (value - last.*from);
  return first.*to + (value - first.*from) * (last.*to - first.*to) / (last.*from - first.*from);
}

// An estimate can be wrong by the length of its span, so this merges the pair that is shortest for its age.
void TurnoverClock::merge_two_spans(int64_t present_second) {
  const auto relative_length = [&](size_t older) {
    const int64_t end = spans_[older + 1].last.second;
    return static_cast<double>(end - spans_[older].first.second) / static_cast<double>(present_second - end);
  };
  size_t best = 0;
  for (size_t older = 1; older + 1 < spans_.size(); ++older) {
    if (relative_length(older) < relative_length(best)) best = older;
  }
  spans_[best].last = spans_[best + 1].last;
  spans_.erase(spans_.begin() + best + 1);
}

}  // namespace rk
