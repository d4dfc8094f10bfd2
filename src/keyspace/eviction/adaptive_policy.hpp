// Evicts the entry that promises the fewest hits for the memory it takes, going by what keys with a like
// history have done. docs/architecture/eviction.md explains the whole.
#pragma once

#include <array>
#include <memory>

#include "keyspace/eviction/ghosts.hpp"
#include "keyspace/eviction/hit_density.hpp"
#include "keyspace/eviction/turnover_clock.hpp"
#include "redkite/keyspace/usage_policy.hpp"

namespace rk {

class AdaptivePolicy final : public UsagePolicy {
 public:
  AdaptivePolicy(const UsageSettings& settings, Handover handover);

  void on_hit(Entry& entry, UsageMs now) override;
  void on_insert(Entry& entry, uint64_t hash, size_t key_count, UsageMs now) override;
  void on_evict(const Entry& entry, uint64_t hash, Census census, UsageMs now) override;
  void on_remove(const Entry& entry, uint64_t hash, UsageMs now) override;
  void forget_keys() override;
  size_t memory_bytes() const override {
    return sizeof(*this) + ghosts_->slot_count() * Ghosts::kBytesPerSlot;
  }

  uint64_t badness(const Entry& entry, UsageMs now) const override;
  // Keys that deserve to go are rarer than under LRU, where any old one will do.
  size_t sample_size(size_t configured) const override { return 2 * configured; }

  int64_t idle_ms(const Entry& entry, UsageMs now) const override;
  void restore(Entry& entry, PastUse use, UsageMs now) const override;
  uint32_t latest_stamp(UsageMs now) const override;

 private:
  struct History;

  static constexpr size_t kClasses = 32;

  int64_t tick_now(UsageMs now) const { return clock_.tick_now(now / 1000); }
  bool may_evict(const Entry& entry) const { return !settings_.policy.volatile_only || entry.has_deadline(); }
  void count_loss(uint32_t stamp, UsageMs now);
  void leave_ghost(const Entry& entry, uint64_t hash, UsageMs now);
  void count_turnover(size_t key_count, UsageMs now);
  void resize_ghosts(Census census);
  float counted_bytes(const Entry& entry) const;

  const UsageSettings& settings_;
  TurnoverClock clock_;
  std::array<HitDensity, kClasses> densities_;
  std::unique_ptr<Ghosts> ghosts_ = std::make_unique<Ghosts>();
  float typical_bytes_ = 64;  // A moving average of counted_bytes over the evicted entries.
  size_t most_keys_seen_ = 0;
  size_t evictable_keys_ = 0;  // At the last eviction.
  size_t vacancies_ = 0;       // Evicted keys that no new one has replaced yet.
  size_t keys_since_tick_ = 0;
  size_t next_class_to_update_ = 0;
  uint64_t evictions_ = 0;
};

}  // namespace rk
