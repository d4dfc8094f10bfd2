// Keeps the data within `maxmemory`. Memory is reclaimed in this order: garbage, then whatever Reclaimers can
// free, and only then by evicting keys. A command gets OOM only when all three have nothing left.
//
// Commands reclaim what they need before they run, but together for only a moment in each turn of the loop.
// What is left over then goes to a chore:
//
//                     the turn's time is used up
//        within  ----------------------------------->  behind     Reads go on. So do writes that add data,
//         ^  |   <-----------------------------------    |        up to a ceiling; above it they are held
//         |  |            back under the limit           |        back until the chore has caught up.
//   under |  | nothing to reclaim                        |
//   again |  v                                           |
//         full   <----------- nothing to reclaim --------+        Writes that add data get OOM.
//
// The ceiling starts just above where the data stood on falling behind, and sinks by half of what is
// reclaimed. So one huge write does not stop all the others, they cannot keep the server behind, and the data
// never exceeds the limit by more than a thirty-second of it and two commands' worth.
//
// What fitted before a restart may come out a little larger after it, since it is compressed anew. So loaded
// keys may exceed the limit by a sixteenth, and are not evicted for that until a write needs room.
#pragma once

#include <functional>
#include <vector>

#include "redkite/base/memory/memory.hpp"
#include "redkite/base/status.hpp"
#include "redkite/engine/chores.hpp"
#include "redkite/engine/guards.hpp"
#include "redkite/keyspace/evictor.hpp"

namespace rk {

class Call;
class MemoryLimit;

// A way to free memory that loses no data, such as compression. Registered for as long as it lives.
class Reclaimer {
 public:
  // `step` runs between commands, and takes about 0.1 ms at most. It returns false if it has nothing to
  // offer now, and must be quick to say so: it is asked again before every eviction. While it returns true
  // no key is evicted, so it must not go on doing that without freeing anything.
  Reclaimer(MemoryLimit& limit, std::function<bool()> step);
  Reclaimer(const Reclaimer&) = delete;
  ~Reclaimer();

 private:
  friend MemoryLimit;

  MemoryLimit& limit_;
  std::function<bool()> step_;
};

class MemoryLimit {
 public:
  // What the commands of one turn may spend on reclaiming.
  static constexpr int64_t kNsPerTurn = 500'000;

  MemoryLimit(Engine& engine, Chores& chores);

  Evictor& evictor() { return evictor_; }

  size_t limit_bytes() const { return limit_bytes_; }
  // Quick enough for every command.
  bool may_be_exceeded() const { return limit_bytes_ != 0 && memory::data_bytes() > limit_bytes_; }
  // Makes room, between commands. Gives OOM if this command must not run.
  Status admit(const Call& call);
  // The same for writes that have run without being admitted.
  void make_room() {
    if (enforced_ && may_be_exceeded()) reclaim_for(ns_left_in_turn_);
  }
  // Whether this much more data could be held, after all that the policy lets go. Between commands: if
  // nothing may be evicted, it reclaims what it can to find out. When the turn's time ends first, the answer
  // is yes.
  bool could_hold(size_t bytes);
  // Whether `admit` has just found nothing to reclaim: for scripts, which cannot evict.
  bool is_full() const { return state_ == State::kFull && may_be_exceeded(); }

  // While it is not enforced, nothing is reclaimed, refused or held back.
  void start_enforcing() { enforced_ = spares_loaded_keys_ = true; }
  void stop_enforcing();
  void end_turn() { ns_left_in_turn_ = kNsPerTurn; }

 private:
  friend Reclaimer;

  enum class State { kWithin, kBehind, kFull };
  enum class Step { kQuick, kSlow, kNothingLeft };

  void apply_settings();
  void hold_back(const Call& call, bool& postponed);
  size_t slack_bytes() const { return limit_bytes_ / 32; }
  void reclaim_for(int64_t& ns_left);
  Step reclaim_once();
  bool reclaim_without_evicting();
  bool catch_up();
  void enter(State state);
  void release_writers();

  Engine& engine_;
  Evictor evictor_;
  std::vector<Reclaimer*> reclaimers_;
  Chore chore_;
  decltype(Guards::postpone)::Subscription on_postpone_;  // Only while behind.
  size_t limit_bytes_ = 0;
  bool enforced_ = true;
  bool spares_loaded_keys_ = false;
  int64_t ns_left_in_turn_ = kNsPerTurn;

  State state_ = State::kWithin;
  size_t ceiling_bytes_ = 0;    // Only while behind.
  bool holds_writers_ = false;  // Only while behind.
};

}  // namespace rk
