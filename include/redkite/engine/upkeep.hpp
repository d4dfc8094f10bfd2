// Everything that the keyspace needs done between commands: expiry, eviction, freeing garbage, compaction and
// giving memory back. Each of these is a Chore (chores.hpp), and eviction belongs to MemoryLimit
// (memory_limit.hpp); those two headers have the diagrams. A feature adds work of its own with a member:
//
//   Chore scan_{engine.upkeep().chores(), Chore::Priority::kBackground, [this] { return scan_some(); }};
//   Reclaimer shrink_{engine.upkeep().memory_limit(), [this] { return shrink_one(); }};
#pragma once

#include <optional>

#include "redkite/engine/chores.hpp"
#include "redkite/engine/memory_limit.hpp"
#include "redkite/keyspace/compactor.hpp"

namespace rk {

class Upkeep {
 public:
  explicit Upkeep(Engine& engine);

  Chores& chores() { return chores_; }
  MemoryLimit& memory_limit() { return memory_limit_; }
  Evictor& evictor() { return memory_limit_.evictor(); }

  // While suspended, nothing is expired or evicted, and keys that are due read as absent.
  // Replicas, loading and CLIENT PAUSE each suspend it, and it resumes when all have resumed.
  void suspend();
  void resume();
  // A replica's suspension, which alone lets eviction go on if `replica-ignore-maxmemory` is off.
  void suspend_as_replica();
  void resume_as_primary();
  bool suspended() const { return suspensions_ > 0; }
  Signal<void()> suspensions_changed;
  // Overrules any suspension, if given a mode. Returns what to pass in to undo that.
  std::optional<ExpiryMode> impose(std::optional<ExpiryMode> mode);
  bool sweeps = true;  // DEBUG SET-ACTIVE-EXPIRE

  // Call at the end of each turn.
  void plan();
  // Call on each tick.
  void tidy();
  // One step of compaction, for whoever has just freed memory and cannot wait for a quiet moment. Returns
  // whether there was any to do.
  bool compact_in_step();
  bool is_compacting() const { return compactor_.is_in_pass(); }

 private:
  void apply_expiry_mode();
  void apply_memory_limit();
  bool expires_keys() const { return !suspended() && sweeps; }
  bool expire_some();
  bool sweep_and_count(UnixMs now);

  Engine& engine_;
  Keyspace& keyspace_;
  int suspensions_ = 0;
  bool is_replica_ = false;
  bool sweep_is_unfinished_ = false;
  std::optional<ExpiryMode> imposed_mode_;
  UnixMs next_sweep_at_ = 0;

  Compactor compactor_;
  Chores chores_;
  Chore collect_garbage_;
  Chore expire_;
  MemoryLimit memory_limit_;
  Chore compact_;
  Chore tighten_;
  Chore return_memory_;
};

}  // namespace rk
