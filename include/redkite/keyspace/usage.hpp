// Follows the use of keys for eviction. It owns the present policy, and gives it a clock that never goes
// back.
#pragma once

#include <memory>

#include "redkite/keyspace/usage_policy.hpp"

namespace rk {

class UsageMeter {
 public:
  UsageMeter();
  UsageMeter(const UsageMeter&) = delete;

  // Call with each reading of the wall clock. After a step back, the latest uses would seem the oldest.
  void follow_clock(UnixMs now) {
    if (now < last_reading_) steps_back_ms_ += last_reading_ - now;
    last_reading_ = now;
  }

  void configure(const UsageSettings& settings);
  const UsageSettings& settings() const { return settings_; }
  EvictionPolicy policy() const { return settings_.policy; }
  bool counts_frequency() const { return policy().order == EvictionPolicy::Order::kLfu; }

  // UsagePolicy explains the rest.
  void note_read(Entry& entry, UnixMs now) { policy_->on_hit(entry, steady(now)); }
  void note_change(Entry& entry, UnixMs now) {
    if (policy().order == EvictionPolicy::Order::kLrm) policy_->on_change(entry, steady(now));
  }
  void note_birth(Entry& entry, uint64_t hash, size_t key_count, UnixMs now) {
    policy_->on_insert(entry, hash, key_count, steady(now));
  }
  void note_eviction(const Entry& entry, uint64_t hash, Census census, UnixMs now) {
    policy_->on_evict(entry, hash, census, steady(now));
  }
  void note_removal(const Entry& entry, uint64_t hash, UnixMs now) {
    policy_->on_remove(entry, hash, steady(now));
  }
  void forget_keys() { policy_->forget_keys(); }
  size_t memory_bytes() const { return policy_->memory_bytes(); }

  uint64_t badness(const Entry& entry, UnixMs now) const { return policy_->badness(entry, steady(now)); }
  size_t sample_size(size_t configured) const { return policy_->sample_size(configured); }

  // Since the last use, or under LRM the last change. LFU and the adaptive policy know it to about a second.
  int64_t idle_ms(const Entry& entry, UnixMs now) const { return policy_->idle_ms(entry, steady(now)); }
  // Only LFU has one.
  std::optional<int> frequency(const Entry& entry, UnixMs now) const {
    return policy_->frequency(entry, steady(now));
  }
  void restore(Entry& entry, PastUse use, UnixMs now) const { policy_->restore(entry, use, steady(now)); }

 private:
  UsageMs steady(UnixMs time) const { return time + steps_back_ms_; }

  UsageSettings settings_;  // The policy refers to it.
  std::unique_ptr<UsagePolicy> policy_;
  UnixMs last_reading_ = 0;
  int64_t steps_back_ms_ = 0;
};

}  // namespace rk
