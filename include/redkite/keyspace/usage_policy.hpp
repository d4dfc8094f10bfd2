// What an eviction policy must do. It hears of each event in a key's life, keeps what it needs in the entry's
// 32-bit stamp, and ranks the entries that the evictor samples.
//
// Under every policy, a stamp's upper 24 bits count roughly seconds, and wrap after about 190 days. A policy
// starts its count where the last one stopped, so a switch keeps the order of old stamps without a walk.
#pragma once

#include <cstdint>
#include <optional>

#include "redkite/base/eviction_policy.hpp"
#include "redkite/storage/record.hpp"

namespace rk {

// The wall clock with its backward steps taken out.
using UsageMs = int64_t;

struct UsageSettings {
  EvictionPolicy policy;
  int64_t lfu_log_factor = 10;
  int64_t lfu_decay_minutes = 1;
};

// What a file or RESTORE says of a key. A policy takes the part that it understands.
struct PastUse {
  std::optional<int64_t> idle_ms;
  std::optional<int> frequency;
};

// The size of the keyspace at an eviction.
struct Census {
  size_t keys = 0;
  size_t evictable_keys = 0;
};

// Where a new policy takes up the count of time.
struct Handover {
  UsageMs now;
  uint32_t latest_stamp;
};

class UsagePolicy {
 public:
  virtual ~UsagePolicy() = default;

  // A command read the entry, or opened it for writing.
  virtual void on_hit(Entry& entry, UsageMs now) = 0;
  // Only LRM is told, which spares the others a call on each write.
  virtual void on_change(Entry& /*entry*/, UsageMs /*now*/) {}
  // A key is new, as it is after a miss. Its database holds `key_count` others.
  virtual void on_insert(Entry& entry, uint64_t hash, size_t key_count, UsageMs now) = 0;
  virtual void on_evict(const Entry& /*entry*/, uint64_t /*hash*/, Census /*census*/, UsageMs /*now*/) {}
  // The key is being deleted, or has expired.
  virtual void on_remove(const Entry& /*entry*/, uint64_t /*hash*/, UsageMs /*now*/) {}
  // Gives up any memory that grows with the keyspace.
  virtual void forget_keys() {}
  // What it keeps beside the stamps, unless that is next to nothing.
  virtual size_t memory_bytes() const { return 0; }

  // The higher, the sooner the entry should go. A use never raises it.
  virtual uint64_t badness(const Entry& entry, UsageMs now) const = 0;
  // How many entries to sample for an eviction, given `maxmemory-samples`.
  virtual size_t sample_size(size_t configured) const { return configured; }

  virtual int64_t idle_ms(const Entry& entry, UsageMs now) const = 0;
  virtual std::optional<int> frequency(const Entry& /*entry*/, UsageMs /*now*/) const { return std::nullopt; }
  // Stamps the entry as a new one with this past.
  virtual void restore(Entry& entry, PastUse use, UsageMs now) const = 0;
  // No entry has a later stamp.
  virtual uint32_t latest_stamp(UsageMs now) const = 0;
};

}  // namespace rk
