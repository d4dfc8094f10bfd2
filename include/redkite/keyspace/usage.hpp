// The 32 bits in which an entry remembers its use, for eviction. Under LFU they are the second of the last
// use and a logarithmic counter; otherwise the time of the last use, in units of 4 ms. Both wrap after about
// 190 days. Their clock is the wall clock with its backward steps taken out.
#pragma once

#include <cstdint>

#include "redkite/base/eviction_policy.hpp"
#include "redkite/storage/record.hpp"

namespace rk {

struct UsageMeter {
  // Call with each reading of the wall clock. After a step back, the latest uses would seem the oldest.
  void follow_clock(UnixMs now) {
    if (now < last_reading_) steps_back_ms_ += last_reading_ - now;
    last_reading_ = now;
  }

  bool counts_frequency() const { return policy.order == EvictionPolicy::Order::kLfu; }

  void note_read(Entry& entry, UnixMs now) const {
    if (counts_frequency()) return count_use(entry, now);
    if (policy.order != EvictionPolicy::Order::kLrm) set_idle_ms(entry, 0, now);
  }
  void note_change(Entry& entry, UnixMs now) const {
    if (policy.order == EvictionPolicy::Order::kLrm) set_idle_ms(entry, 0, now);
  }
  void note_birth(Entry& entry, UnixMs now) const {
    counts_frequency() ? set_frequency(entry, kFirstFrequency, now) : set_idle_ms(entry, 0, now);
  }

  // Each pair is for its own kind of policy.
  int64_t idle_ms(const Entry& entry, UnixMs now) const {
    return int64_t{static_cast<uint32_t>(tick_at(now)) - entry.stamp()} * kMsPerTick;
  }
  void set_idle_ms(Entry& entry, int64_t idle_ms, UnixMs now) const {
    entry.set_stamp(tick_at(now - idle_ms));
  }
  int frequency(const Entry& entry, UnixMs now) const;
  void set_frequency(Entry& entry, int frequency, UnixMs now) const {
    entry.set_stamp(second_at(now) << 8 | frequency);
  }

  // The higher, the sooner the policy would evict the entry.
  uint64_t badness(const Entry& entry, UnixMs now) const;

  EvictionPolicy policy;
  int64_t lfu_log_factor = 10;
  int64_t lfu_decay_minutes = 1;

 private:
  static constexpr int64_t kMsPerTick = 4;
  // Above zero, so that a new key outlives those that have been idle for a while.
  static constexpr int kFirstFrequency = 5;

  int64_t tick_at(UnixMs time) const { return (time + steps_back_ms_) / kMsPerTick; }
  int64_t second_at(UnixMs time) const { return (time + steps_back_ms_) / 1000; }
  void count_use(Entry& entry, UnixMs now) const;

  UnixMs last_reading_ = 0;
  int64_t steps_back_ms_ = 0;
};

}  // namespace rk
