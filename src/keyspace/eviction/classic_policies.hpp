// The policies that Redis has.
#pragma once

#include "redkite/keyspace/usage_policy.hpp"

namespace rk {

// Least recently used. The stamp is the time of the last use, in units of 4 ms.
class LruPolicy : public UsagePolicy {
 public:
  explicit LruPolicy(Handover handover) : shift_(handover.latest_stamp - handover.now / kMsPerTick) {}

  void on_hit(Entry& entry, UsageMs now) override { entry.set_stamp(stamp_at(now)); }
  void on_insert(Entry& entry, uint64_t, size_t, UsageMs now) final { entry.set_stamp(stamp_at(now)); }

  uint64_t badness(const Entry& entry, UsageMs now) const override;
  int64_t idle_ms(const Entry& entry, UsageMs now) const final {
    return int64_t{stamp_at(now) - entry.stamp()} * kMsPerTick;
  }
  void restore(Entry& entry, PastUse use, UsageMs now) const final {
    entry.set_stamp(stamp_at(now - use.idle_ms.value_or(0)));
  }
  uint32_t latest_stamp(UsageMs now) const final { return stamp_at(now); }

 private:
  static constexpr int64_t kMsPerTick = 4;

  uint32_t stamp_at(UsageMs time) const { return time / kMsPerTick + shift_; }

  uint32_t shift_;
};

// Least recently modified.
class LrmPolicy final : public LruPolicy {
 public:
  using LruPolicy::LruPolicy;

  void on_hit(Entry&, UsageMs) override {}
  void on_change(Entry& entry, UsageMs now) override { LruPolicy::on_hit(entry, now); }
};

// The nearest deadline first.
class TtlPolicy final : public LruPolicy {
 public:
  using LruPolicy::LruPolicy;

  uint64_t badness(const Entry& entry, UsageMs) const override {
    return static_cast<uint64_t>(kNever) - entry.deadline();
  }
};

class RandomPolicy final : public LruPolicy {
 public:
  using LruPolicy::LruPolicy;

  size_t sample_size(size_t) const override { return 1; }
};

// Least frequently used. The stamp is the second of the last use, above a logarithmic counter of 8 bits.
class LfuPolicy final : public UsagePolicy {
 public:
  LfuPolicy(const UsageSettings& settings, Handover handover)
      : settings_(settings), shift_((handover.latest_stamp >> 8) - handover.now / 1000) {}

  void on_hit(Entry& entry, UsageMs now) override;
  void on_insert(Entry& entry, uint64_t, size_t, UsageMs now) override { restore(entry, {}, now); }

  uint64_t badness(const Entry& entry, UsageMs now) const override;
  int64_t idle_ms(const Entry& entry, UsageMs now) const override {
    return (now / 1000 - second_of_last_use(entry, now)) * 1000;
  }
  std::optional<int> frequency(const Entry& entry, UsageMs now) const override {
    return decayed_counter(entry, now);
  }
  void restore(Entry& entry, PastUse use, UsageMs now) const override {
    entry.set_stamp(stamp_at(now, use.frequency.value_or(kFirstFrequency)));
  }
  uint32_t latest_stamp(UsageMs now) const override { return stamp_at(now, kHighestFrequency); }

 private:
  // Above zero, so that a new key outlives those that have been idle for a while.
  static constexpr int kFirstFrequency = 5;
  static constexpr int kHighestFrequency = 255;

  uint32_t stamp_at(UsageMs time, int counter) const { return (time / 1000 + shift_) << 8 | counter; }
  int64_t second_of_last_use(const Entry& entry, UsageMs now) const {
    return now / 1000 - ((latest_stamp(now) - entry.stamp()) >> 8);
  }
  int decayed_counter(const Entry& entry, UsageMs now) const;

  const UsageSettings& settings_;
  uint32_t shift_;
};

}  // namespace rk
