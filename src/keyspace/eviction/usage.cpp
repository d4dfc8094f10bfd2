#include "redkite/keyspace/usage.hpp"

#include "keyspace/eviction/adaptive_policy.hpp"
#include "keyspace/eviction/classic_policies.hpp"

namespace rk {
namespace {

std::unique_ptr<UsagePolicy> make_policy(const UsageSettings& settings, Handover handover) {
  using Order = EvictionPolicy::Order;
  switch (settings.policy.order) {
    case Order::kAdaptive:
      return std::make_unique<AdaptivePolicy>(settings, handover);
    case Order::kLfu:
      return std::make_unique<LfuPolicy>(settings, handover);
    case Order::kLrm:
      return std::make_unique<LrmPolicy>(handover);
    case Order::kRandom:
      return std::make_unique<RandomPolicy>(handover);
    case Order::kTtl:
      return std::make_unique<TtlPolicy>(handover);
    case Order::kLru:
    case Order::kNone:
      break;  // Even with no eviction, OBJECT IDLETIME needs the last use.
  }
  return std::make_unique<LruPolicy>(handover);
}

}  // namespace

UsageMeter::UsageMeter() : policy_(make_policy(settings_, {})) {}

void UsageMeter::configure(const UsageSettings& settings) {
  const bool same_order = settings.policy.order == settings_.policy.order;
  settings_ = settings;
  if (same_order) return;
  const UsageMs now = steady(last_reading_);
  policy_->forget_keys();
  policy_ = make_policy(settings_, {.now = now, .latest_stamp = policy_->latest_stamp(now)});
}

}  // namespace rk
