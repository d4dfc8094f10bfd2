#include "features/replication/failover.hpp"

#include <algorithm>
#include <array>

#include "redkite/base/log.hpp"
#include "redkite/base/text.hpp"

namespace rk {
namespace {

bool listens_at(const Replica& replica, const PrimaryAddress& address) {
  return replica.greeting.port == address.port && equals_ignoring_case(replica.ip(), address.host);
}

// A tool that only reads the stream names no port.
bool is_reachable(const Replica& replica) {
  return replica.greeting.port > 0 && replica.greeting.port <= 65535;
}

}  // namespace

Failover::Failover(Engine& engine)
    : engine_(engine),
      replication_(engine.feature<Replication>()),
      timeout_(engine.scheduler, [this] { time_out(); }),
      on_end_of_turn_(
          engine.hooks.end_of_turn, [this] { advance(); }, Initially::kStopped) {}

Status Failover::check(const Plan& plan) const {
  static constexpr Error kRunning{"ERR FAILOVER already in progress."};
  static constexpr Error kOnReplica{"ERR FAILOVER is not valid when server is a replica."};
  static constexpr Error kAlone{"ERR FAILOVER requires connected replicas."};
  static constexpr Error kBareForce{
      "ERR FAILOVER with force option requires both a timeout and target HOST and IP."};
  static constexpr Error kUnknownTarget{"ERR FAILOVER target HOST and PORT is not a replica."};
  static constexpr Error kSyncingTarget{"ERR FAILOVER target replica is not online."};
  const std::vector<Replica*>& replicas = replication_.replicas.all();
  if (is_running()) return kRunning;
  if (replication_.link) return kOnReplica;
  if (replicas.empty()) return kAlone;
  if (plan.force && (!plan.timeout_ms || !plan.target)) return kBareForce;
  if (!plan.target) return kOk;
  const auto target = std::ranges::find_if(replicas, [&address = *plan.target](const Replica* replica) {
    return is_reachable(*replica) && listens_at(*replica, address);
  });
  if (target == replicas.end()) return kUnknownTarget;
  return (*target)->is_online() ? Status() : kSyncingTarget;
}

Status Failover::start(Plan plan) {
  RK_TRY(check(plan));
  log::notice("FAILOVER: pausing writes until a replica has them all");
  plan_ = std::move(plan);
  state_ = State::kWaitingForSync;
  has_requested_ack_ = false;
  pause_.emplace(engine_);
  if (plan_.timeout_ms) timeout_.start(*plan_.timeout_ms);
  on_end_of_turn_.start();
  return kOk;
}

void Failover::advance() {
  if (engine_.journal.inside_unit()) return;
  if (state_ == State::kWaitingForSync) {
    await_replica();
  } else {
    await_answer();
  }
}

void Failover::await_replica() {
  engine_.journal.flush();  // FAILOVER may have been in a transaction that wrote.
  for (const Replica* replica : replication_.replicas.all()) {
    const bool may_succeed = plan_.target ? listens_at(*replica, *plan_.target) : is_reachable(*replica);
    if (may_succeed && replica->acknowledged_offset() == replication_.history.offset())
      return step_down({replica->ip(), static_cast<int>(replica->greeting.port)});
  }
  // Only once, since the request itself moves the offset. Unasked, a replica may take a second.
  if (!has_requested_ack_) replication_.replicas.request_ack_now();
  has_requested_ack_ = true;
}

void Failover::time_out() {
  if (plan_.force && plan_.target) return step_down(*plan_.target);
  abort("no replica has caught up within the timeout", Replication::HandOver::kNow);
}

void Failover::step_down(const PrimaryAddress& successor) {
  log::notice("FAILOVER: asking {}:{} to take over", successor.host, successor.port);
  state_ = State::kInProgress;
  timeout_.cancel();
  replication_.follow(successor, Replication::HandOver::kNow);
  if (replication_.link) replication_.link->ask_to_take_over();
}

void Failover::await_answer() {
  const std::optional<PrimaryLink>& link = replication_.link;
  if (!link) return end();
  if (link->takeover() == PrimaryLink::Takeover::kAccepted) {
    log::notice("FAILOVER: {}:{} is now the primary", link->address().host, link->address().port);
    end();
  } else if (link->takeover() == PrimaryLink::Takeover::kRefused) {
    abort(link->last_failure(), Replication::HandOver::kNow);
  }
}

void Failover::abort(std::string_view reason, Replication::HandOver when) {
  log::warning("FAILOVER is aborted, and this server stays the primary: {}", reason);
  if (state_ == State::kInProgress) replication_.follow(std::nullopt, when);
  end();
}

void Failover::end() {
  state_ = State::kNone;
  timeout_.cancel();
  on_end_of_turn_.stop();
  pause_.reset();
}

std::string_view Failover::state_name() const {
  constexpr std::array<std::string_view, 3> kNames = {"no-failover", "waiting-for-sync",
                                                      "failover-in-progress"};
  return kNames[static_cast<size_t>(state_)];
}

}  // namespace rk
