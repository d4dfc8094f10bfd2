// The server without its sockets or a clock of its own. It only holds the parts together: data commands never
// see it, and features reach each other through `feature<T>()`, along the direction of the layers.
#pragma once

#include <map>

#include "redkite/engine/command_table.hpp"
#include "redkite/engine/dispatcher.hpp"
#include "redkite/engine/guards.hpp"
#include "redkite/engine/hooks.hpp"
#include "redkite/engine/journal.hpp"
#include "redkite/engine/scheduler.hpp"
#include "redkite/engine/stats.hpp"
#include "redkite/engine/type_map.hpp"
#include "redkite/keyspace/keyspace.hpp"

namespace rk {

class Upkeep;
class Waiters;
struct Config;

// A member `Subscription<&Hooks::tick> on_tick_` listens for as long as its owner lives.
template <class Owner, class S>
typename S::Subscription subscription_type(S Owner::*);
template <auto kSignal>
using Subscription = decltype(subscription_type(kSignal));

class Engine {
 public:
  // Every session must be gone before the engine goes.
  Engine(Config& config, const Clock& clock);
  ~Engine();

  // The engine's one T, made as T(engine) when first asked for.
  template <class T>
  T& feature() {
    return features_.get<T>(*this);
  }

  Waiters& waiters() { return *waiters_; }
  Upkeep& upkeep() { return *upkeep_; }

  // Counts a new client and asks the features about it. If refused, it gets the error and is closed.
  void register_session(Session& session);
  // Tells the features that it is gone; Session::close calls this.
  void unregister_session(Session& session);
  // By ID. Closing a session removes it, so collect first and close afterwards.
  const std::map<uint64_t, Session*>& sessions() const { return sessions_; }
  Session* find_session(uint64_t id) const;
  uint64_t next_session_id() { return ++last_session_id_; }

  UnixMs now() const { return keyspace.now(); }
  void read_clock() {
    const UnixMs unix_ms = clock.unix_us() / 1000;
    keyspace.set_now(unix_ms == checked_for_step_at_ ? unix_ms : check_for_clock_step(unix_ms));
    keyspace.usage.follow_clock(keyspace.now());
  }

  // Ends a loop turn: timers, waiters, then the journal. After it, replies may leave.
  void end_turn();
  // Saves if need be, and stops the server; or says why not.
  Status shut_down(const ShutdownOptions& options);

  Config& config;
  const Clock& clock;
  const UnixMs started_at;
  Hooks hooks;
  Guards guards;
  Stats stats;
  Scheduler scheduler{clock};
  Keyspace keyspace;
  Journal journal;
  CommandTable commands;
  Dispatcher dispatcher{*this};
  int precise_timing_requests = 0;  // While above zero, Hooks::timed hears of every command.

 private:
  void tick();
  UnixMs check_for_clock_step(UnixMs unix_ms);
  void record_drop(int db, std::string_view key, const ExpiredParts& parts);

  std::map<uint64_t, Session*> sessions_;
  uint64_t last_session_id_ = 0;
  UnixMs checked_for_step_at_ = 0;
  int64_t clock_offset_us_ = clock.unix_us() - clock.steady_ns() / 1000;
  std::unique_ptr<Waiters> waiters_;
  std::unique_ptr<Upkeep> upkeep_;
  Timer ticker_;
  Subscription<&Keyspace::Signals::dropped> on_drop_;
  TypeMap features_;
};

}  // namespace rk
