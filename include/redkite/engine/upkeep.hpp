// The keyspace's background work, in short slices between commands: expiry, eviction, freeing garbage,
// compaction and giving memory back.
#pragma once

#include <optional>

#include "redkite/base/memory/memory.hpp"
#include "redkite/engine/scheduler.hpp"
#include "redkite/keyspace/evictor.hpp"

namespace rk {

class Engine;

class Upkeep {
 public:
  explicit Upkeep(Engine& engine);

  Evictor& evictor() { return evictor_; }

  bool may_be_over_limit() const { return limit_bytes_ != 0 && memory::used_bytes() > limit_bytes_; }
  // Evicts for a moment, between commands. Returns false if memory is full and nothing can go.
  bool make_room();
  // Whether make_room has just failed: for scripts, which cannot evict.
  bool is_over_limit() const { return out_of_room_ && may_be_over_limit(); }

  // While suspended, nothing is expired or evicted, and keys that are due read as absent.
  // Replicas, loading and CLIENT PAUSE each suspend it, and it resumes when all have resumed.
  void suspend();
  void resume();
  bool suspended() const { return suspensions_ > 0; }
  Signal<void()> suspensions_changed;
  // Overrules any suspension, if given a mode. Returns what to pass in to undo that.
  std::optional<ExpiryMode> impose(std::optional<ExpiryMode> mode);
  bool sweeps = true;  // DEBUG SET-ACTIVE-EXPIRE

  // Call at the end of each turn.
  void plan();
  // Call on each tick.
  void tidy();

 private:
  enum class Room { kEnough, kComing, kNone };

  void apply_settings();
  void apply_expiry_mode();
  size_t counted_bytes() const;
  Room evict_until(int64_t stop_ns);
  void run_slice();
  bool step(int64_t stop_ns);

  Engine& engine_;
  Keyspace& keyspace_;
  Evictor evictor_;
  Timer timer_;
  size_t limit_bytes_ = 0;
  size_t ceiling_bytes_ = 0;  // Eviction may fall behind, but not let memory grow past this.
  int suspensions_ = 0;
  std::optional<ExpiryMode> imposed_mode_;
  bool out_of_room_ = false;
  bool backlog_ = false;
  bool tidying_ = false;  // After a tick: going on until all spare memory is back with the kernel.
  UnixMs planned_for_ = kNever;
  UnixMs sweeping_until_ = 0;
  UnixMs next_sweep_at_ = 0;
  int64_t slice_ended_ns_ = 0;
};

}  // namespace rk
