// A lease is a length of time, but it is stored as a time of day. So when somebody sets the clock, the end of
// every lease moves with it. Otherwise a step forward would give away every lock whose holder is alive.
#pragma once

#include "features/locks/lock_index.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {

class ClockSteps {
 public:
  explicit ClockSteps(Engine& engine);

 private:
  void catch_up();
  void shift_leases(int db, int64_t step_ms);

  Engine& engine_;
  LockIndex& index_;
  int64_t unapplied_ms_ = 0;  // Nothing may be written during CLIENT PAUSE, and nothing expires.
  Subscription<&Hooks::clock_stepped> on_step_;
  Subscription<&Upkeep::suspensions_changed> on_suspension_;
};

}  // namespace rk
