// Background work on the loop's thread, done in short slices between commands.
//
// A Chore is a function that does one small step, and the time at which it wants to be called next. Chores
// holds them all, and one timer for the earliest:
//
//            a chore is woken             the timer fires
//   asleep --------------------> planned -----------------> in a slice <--+ a chore has more to do: clients
//     ^                           ^   |                      |  |  |      | get a turn, then the next slice
//     |                           +---+ an earlier wake      |  |  +------+
//     |                           ^                          |  |
//     |                           +-- a chore is due later --+  |
//     +----------------------- every chore is done -------------+
//
// A slice goes in rounds. Each round gives one step to every due chore of the first priority that has any.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "redkite/engine/scheduler.hpp"

namespace rk {

class Chores;
class Engine;

// Registered for as long as it lives. Every tick wakes it, so a chore that is in no hurry needs no wake().
class Chore {
 public:
  enum class Priority {
    kUrgent,      // Memory or clients wait for it: garbage, expiry, eviction.
    kBackground,  // Runs only while no urgent chore is due.
  };

  // `step` runs between commands, takes about 0.1 ms at most, and returns whether it has more to do. It must
  // be quick when there is nothing to do, and must not create or destroy a chore.
  Chore(Chores& chores, Priority priority, std::function<bool()> step);
  Chore(const Chore&) = delete;
  ~Chore();

  void wake() { wake_at(kAtOnce); }
  // An earlier wish stands.
  void wake_at(UnixMs time) {
    if (time < due_at_) bring_forward(time);
  }

 private:
  friend Chores;

  static constexpr UnixMs kAtOnce = 0;

  void bring_forward(UnixMs time);

  Chores& chores_;
  Priority priority_;
  std::function<bool()> step_;
  UnixMs due_at_ = kNever;
};

class Chores {
 public:
  static constexpr int64_t kSliceNs = 300'000;
  // Behind busy clients a slice grows, up to this.
  static constexpr int64_t kLongestSliceNs = 4'000'000;

  explicit Chores(Engine& engine);

  void wake_all();

 private:
  friend Chore;

  void plan_for(UnixMs time);
  void run_slice();
  bool run_round(Chore::Priority priority);

  Engine& engine_;
  std::vector<Chore*> chores_;
  Timer timer_;
  UnixMs planned_for_ = kNever;  // When the timer fires. kAtOnce during a slice, which plans as it ends.
  int64_t unfinished_since_ns_ = INT64_MAX;  // CPU time at the last slice's end, if work was left.
};

}  // namespace rk
