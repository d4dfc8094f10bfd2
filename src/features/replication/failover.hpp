// FAILOVER: this primary changes places with one of its replicas. `engine.feature<Failover>()`.
//
//   no-failover --> waiting-for-sync --------------> failover-in-progress --------------> no-failover
//                   Writes are paused until          We are the target's replica, and     We stay a replica
//                   a replica has them all.          ask it to become the primary.        if it agrees.
//
// We step down before the target steps up, so the two never both take writes, unless an operator aborts.
#pragma once

#include <optional>

#include "features/replication/replication.hpp"
#include "features/replication/write_pause.hpp"

namespace rk {

class Failover {
 public:
  struct Plan {
    std::optional<PrimaryAddress> target;  // Otherwise the first replica that catches up.
    std::optional<int64_t> timeout_ms;     // For catching up.
    bool force = false;                    // At the timeout, go on rather than give up.
  };

  explicit Failover(Engine& engine);

  // Or says why it cannot.
  Status start(Plan plan);
  // This server is a primary afterwards.
  void abort(std::string_view reason, Replication::HandOver when);

  bool is_running() const { return state_ != State::kNone; }
  // As INFO has it.
  std::string_view state_name() const;

 private:
  enum class State { kNone, kWaitingForSync, kInProgress };

  Status check(const Plan& plan) const;
  void advance();
  void await_replica();
  void await_answer();
  void time_out();
  void step_down(const PrimaryAddress& successor);
  void end();

  Engine& engine_;
  Replication& replication_;
  State state_ = State::kNone;
  Plan plan_;
  bool has_requested_ack_ = false;
  std::optional<WritePause> pause_;
  Timer timeout_;
  Subscription<&Hooks::end_of_turn> on_end_of_turn_;
};

}  // namespace rk
