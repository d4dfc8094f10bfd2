// A cache in miniature. It holds some of the sampled keys, without their values, and evicts by the server's
// own policy. So it misses about as often as a server whose size stands to the model's as all keys stand to
// the sample (Waldspurger and others, "Cache Modeling and Optimization using Miniature Simulations", 2017).
#pragma once

#include "features/insight/sample/sampled_keys.hpp"
#include "redkite/keyspace/usage.hpp"

namespace rk::insight {

class ModelCache {
 public:
  using Number = SampledKeys::Number;

  // What a model has to know of the real server.
  struct Server {
    UsageSettings usage;
    size_t eviction_samples = 1;
    size_t key_count = 0;
  };

  explicit ModelCache(const SampledKeys& keys) : keys_(keys) {}

  // Call on each tick.
  void imitate(const Server& server, UnixMs now);

  bool holds(Number number) const { return number < slots_.size() && slots_[number].place != kNotHeld; }
  // The key must be held.
  void read(Number number, UnixMs now);
  void write(Number number, UnixMs now);
  // The key is deleted, or has expired. It need not be held.
  void remove(Number number, UnixMs now);
  // The same, but the policy learns nothing from it.
  void drop(Number number);
  // Evicts a few keys at most, and gives their number.
  size_t shrink_toward(double capacity_bytes, UnixMs now);

 private:
  static constexpr uint16_t kNotHeld = UINT16_MAX;

  struct Slot {
    uint32_t stamp = 0;
    uint16_t bytes = 0;
    uint16_t place = kNotHeld;  // In held_.
  };

  // Shows the key to the policy as an entry, and keeps the stamp that the policy gives it.
  void with_entry(Number number, auto action);
  uint64_t hash_for_policy(Number number) const;
  std::optional<Number> choose_victim(UnixMs now);

  const SampledKeys& keys_;
  UsageMeter usage_;
  memory::TransientBytes policy_bytes_{memory::Transient::kBuffers};
  Server server_;
  memory::TransientVector<Slot> slots_;  // By number.
  memory::TransientVector<Number> held_;
  size_t bytes_ = 0;
};

}  // namespace rk::insight
