#include "redkite/keyspace/usage.hpp"

#include <algorithm>

#include "redkite/base/random.hpp"

namespace rk {
namespace {

constexpr int kHighestFrequency = 255;

int64_t second_of_last_use(const Entry& entry, int64_t present_second) {
  return present_second - ((present_second - (entry.stamp() >> 8)) & 0xffffff);
}

}  // namespace

int UsageMeter::frequency(const Entry& entry, UnixMs now) const {
  const int counter = static_cast<int>(entry.stamp() & 255);
  if (lfu_decay_minutes == 0) return counter;
  // By the clock's minutes, not the idle ones, so that a key in steady use decays too.
  const int64_t second = second_at(now);
  const int64_t minutes = second / 60 - second_of_last_use(entry, second) / 60;
  return minutes == 0 ? counter
                      : static_cast<int>(std::max<int64_t>(counter - minutes / lfu_decay_minutes, 0));
}

void UsageMeter::count_use(Entry& entry, UnixMs now) const {
  int counter = frequency(entry, now);
  const uint64_t odds = std::max(counter - kFirstFrequency, 0) * lfu_log_factor + 1;
  if (counter < kHighestFrequency && random_below(odds) == 0) ++counter;
  set_frequency(entry, counter, now);
}

// In terms of moments, not ages, so that figures taken at different times compare.
uint64_t UsageMeter::badness(const Entry& entry, UnixMs now) const {
  if (policy.order == EvictionPolicy::Order::kTtl) return static_cast<uint64_t>(kNever) - entry.deadline();
  if (!counts_frequency())
    return static_cast<uint64_t>(kNever) - (tick_at(now) * kMsPerTick - idle_ms(entry, now));
  const int64_t last_use_second = second_of_last_use(entry, second_at(now));
  return (static_cast<uint64_t>(kHighestFrequency + 1 - frequency(entry, now)) << 48) - last_use_second;
}

}  // namespace rk
