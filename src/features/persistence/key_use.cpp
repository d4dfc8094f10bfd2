#include "features/persistence/key_use.hpp"

#include <algorithm>

namespace rk {

rdb::KeyUse use_of(const Keyspace& keyspace, const Entry& entry) {
  using Order = EvictionPolicy::Order;
  const UsageMeter& usage = keyspace.usage;
  if (usage.counts_frequency()) return {.frequency = usage.frequency(entry, keyspace.now())};
  if (usage.policy.order != Order::kLru && usage.policy.order != Order::kLrm) return {};
  return {.idle_seconds = usage.idle_ms(entry, keyspace.now()) / 1000};
}

void apply_use(const Keyspace& keyspace, Entry& entry, rdb::KeyUse use) {
  constexpr uint64_t kLongestIdleSeconds = uint64_t{180} * 86400;  // A stamp wraps soon after.
  const UnixMs now = keyspace.now();
  keyspace.usage.note_birth(entry, now);
  if (keyspace.usage.counts_frequency()) {
    if (use.frequency) keyspace.usage.set_frequency(entry, *use.frequency, now);
  } else if (use.idle_seconds) {
    keyspace.usage.set_idle_ms(entry, std::min(*use.idle_seconds, kLongestIdleSeconds) * 1000, now);
  }
}

}  // namespace rk
