// The whole history of the keys whose hashes the tap samples. It tells why such a key is absent, and plays
// their traffic to model caches of other sizes. The sample starts as all keys, and is halved whenever it
// would pass its bound on memory or on work.
#pragma once

#include <deque>

#include "features/insight/allowance.hpp"
#include "features/insight/sample/curve.hpp"
#include "features/insight/sample/model_cache.hpp"

namespace rk {
class Engine;
}

namespace rk::insight {

class KeySample {
 public:
  explicit KeySample(Engine& engine);

  // Both are for a key that the tap samples.
  void note(const Sighting& sighting);
  MissCause cause_of(const Sighting& miss) const;
  // If so, a key that seems never to have been stored may have been.
  bool has_forgotten_keys() const { return has_forgotten_keys_; }

  // The present size is `maxmemory`; or without one, the memory that would count against it.
  std::vector<Curve::Point> curve() const;

  void tick(int64_t elapsed_ms);
  void end_second();
  void flush(int db);
  void swap(int first_db, int second_db);
  void reset_stats() { curve_ = Curve({}); }

 private:
  using Number = SampledKeys::Number;

  size_t present_bytes() const;
  void note_lookup(const Sighting& lookup, std::optional<Number> number);
  void note_write(const Sighting& write, std::optional<Number> number);
  void note_removal(const Sighting& removal, std::optional<Number> number);
  Number note_stored(const Sighting& sighting, std::optional<Number> number);
  void note_gone(SampledKey& key, MissCause cause);
  void fit_models();
  void update_models();

  bool is_held_anywhere(Number number) const;
  void make_room();
  void halve();
  void forget_if(FunctionRef<bool(Number)> test);
  void start_afresh();

  Engine& engine_;
  Keyspace& keyspace_;
  Allowance allowance_;
  int64_t work_ = 0;    // For the present sighting, in the allowance's tokens.
  unsigned shift_ = 0;  // One key in 2^shift is sampled.
  int64_t calm_seconds_ = 0;
  uint64_t key_uses_ = 0;  // The server's lookups and changes, at the last tick.
  bool has_forgotten_keys_ = false;

  SampledKeys keys_;
  std::vector<int> aliases_;  // The number under which keys_ knows each database, so that a swap is quick.
  uint64_t sightings_ = 0;
  // Of the sampled keys that the server holds.
  size_t stored_count_ = 0;
  size_t stored_bytes_ = 0;
  double unseen_bytes_ = 0;  // An estimate for those that were loaded, and not used since.

  std::deque<ModelCache> models_;  // One for each of Curve::kSizeFactors.
  size_t empty_server_bytes_;
  int64_t limit_bytes_ = 0;
  Curve curve_;
};

}  // namespace rk::insight
