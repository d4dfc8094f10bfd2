// Badness is in terms of moments, not ages, so that figures taken at different times compare.

#include "keyspace/eviction/classic_policies.hpp"

#include <algorithm>

#include "redkite/base/random.hpp"

namespace rk {

uint64_t LruPolicy::badness(const Entry& entry, UsageMs now) const {
  const UsageMs last_use = now / kMsPerTick * kMsPerTick - idle_ms(entry, now);
  return static_cast<uint64_t>(kNever) - last_use;
}

void LfuPolicy::on_hit(Entry& entry, UsageMs now) {
  int counter = decayed_counter(entry, now);
  const uint64_t odds = std::max(counter - kFirstFrequency, 0) * settings_.lfu_log_factor + 1;
  if (counter < kHighestFrequency && random_below(odds) == 0) ++counter;
  entry.set_stamp(stamp_at(now, counter));
}

uint64_t LfuPolicy::badness(const Entry& entry, UsageMs now) const {
  const uint64_t rarity = kHighestFrequency + 1 - decayed_counter(entry, now);
  return (rarity << 48) - second_of_last_use(entry, now);
}

int LfuPolicy::decayed_counter(const Entry& entry, UsageMs now) const {
  const int counter = static_cast<int>(entry.stamp() & kHighestFrequency);
  if (settings_.lfu_decay_minutes == 0) return counter;
  // By the clock's minutes, not the idle ones, so that a key in steady use decays too.
  const int64_t minutes = now / 60'000 - second_of_last_use(entry, now) / 60;
  if (minutes == 0) return counter;
  return static_cast<int>(std::max<int64_t>(counter - minutes / settings_.lfu_decay_minutes, 0));
}

}  // namespace rk
