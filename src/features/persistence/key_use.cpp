#include "features/persistence/key_use.hpp"

#include <algorithm>

namespace rk {

rdb::KeyUse use_of(const Keyspace& keyspace, const Entry& entry) {
  using Order = EvictionPolicy::Order;
  const UsageMeter& usage = keyspace.usage;
  if (usage.counts_frequency()) return {.frequency = usage.frequency(entry, keyspace.now())};
  const Order order = usage.policy().order;
  if (order != Order::kLru && order != Order::kLrm && order != Order::kAdaptive) return {};
  return {.idle_seconds = usage.idle_ms(entry, keyspace.now()) / 1000};
}

void apply_use(const Keyspace& keyspace, Entry& entry, rdb::KeyUse use) {
  constexpr uint64_t kLongestIdleSeconds = uint64_t{180} * 86400;  // A stamp wraps soon after.
  PastUse past{.frequency = use.frequency};
  if (use.idle_seconds) past.idle_ms = std::min(*use.idle_seconds, kLongestIdleSeconds) * 1000;
  keyspace.usage.restore(entry, past, keyspace.now());
}

}  // namespace rk
