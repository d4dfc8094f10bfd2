// Frees memory by compression when the data is over the limit. That is `maxmemory` or, if there is none, what
// the machine can safely hold. It takes, in this order:
//
//   1. values that have not been used for a moment, found by a sweep;
//   2. the oldest of the warm values, while those are over their budget;
//   3. any other value, found by a second sweep;
//   4. if eviction is no way out, the rest of the warm values;
//   5. nothing yet, if a dictionary that is worth the wait is being trained.
//
// In a steady stream of writes only the second is at work, and each write pays for one value.
//
// Eviction is a way out only for what clients write. Data that has been loaded, or that fitted until a
// dictionary or a replica's bookkeeping was added, gets every effort first.
#pragma once

#include "features/compression/sweep.hpp"
#include "features/compression/warm_values.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::compression {

class Relief {
 public:
  Relief(Engine& engine, Compressor& compressor);

  // Returns false if it has nothing to offer now.
  bool step();
  // The same, while a load fills a keyspace that is not the engine's yet.
  void make_room_for(const Place& loaded);
  // Compresses what is not in use until these bytes fit, if that takes only a moment. Returns whether they
  // do.
  bool make_room_for(size_t bytes);

  // A value has been written or expanded.
  void note_plain(int db, uint64_t hash, const Entry& entry);
  // Call when what did not pay before may do so now, as with a new dictionary.
  void try_afresh();
  // Call on each tick.
  void tend();

  bool has_room_for(size_t bytes) const { return memory::data_bytes() + bytes <= limit_bytes(); }
  bool is_far_over_limit() const { return memory::data_bytes() > limit_bytes() + limit_bytes() / 64; }
  // Whether none of the last values that it tried has shrunk.
  bool is_fruitless() const;

 private:
  size_t limit_bytes() const { return limit_bytes_; }
  void follow_limit();
  void note_rest() { changes_at_rest_ = keyspace_.change_count(); }
  bool is_at_rest() const;
  bool is_eviction_a_way_out() const;
  void sweep_cold();
  void sweep_any(Sweep::Moves moves);
  void cool_one();
  Outcome compress(const Place& place);
  bool wait_for_dictionary();

  Engine& engine_;
  Keyspace& keyspace_;
  const int64_t& limit_bytes_;
  Compressor& compressor_;
  WarmValues warm_;
  Sweep cold_sweep_;
  Sweep any_sweep_;
  Sweep load_sweep_;
  size_t followed_limit_bytes_ = 0;
  bool is_near_limit_ = false;
  uint32_t fruitless_attempts_ = 0;  // In a row.
  uint32_t writes_ = 0;
  uint64_t changes_at_rest_ = 0;  // When the data was last seen to fit, or a load ended.
  decltype(Upkeep::suspensions_changed)::Subscription on_suspensions_;
};

}  // namespace rk::compression
