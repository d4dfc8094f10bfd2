#include "features/cluster/protocol/manual_failover.hpp"

#include "redkite/base/log.hpp"

namespace rk::cluster {
namespace {

constexpr Ms kAttemptMs = 5000;
// Longer, so that we hear of a replica that wins at the last moment before we take writes again.
constexpr Ms kPauseMs = kAttemptMs + 1000;
constexpr Ms kMsBetweenReminders = 100;

}  // namespace

void ManualFailover::start() {
  log::notice("Starting a manual failover");
  election_.cancel();
  attempt_ = Attempt{.deadline = now() + kAttemptMs};
  links_.send_to({myself().primary}, MessageType::kPauseRequest);
}

void ManualFailover::start_with_force() {
  log::notice("Starting a forced failover");
  election_.cancel();
  attempt_ = Attempt{.deadline = now() + kAttemptMs, .has_caught_up = true};
}

void ManualFailover::hear_from_primary(const Header& header) {
  if (attempt_ && header.writes_paused) attempt_->final_offset = header.replication_offset;
}

void ManualFailover::hear_pause_request(const Node& sender) {
  if (sender.primary != &myself() || !myself().is_primary()) return;
  // The replica does not know of open slots, so the keys that have moved would seem to be gone.
  if (!topology.migrating().empty() || !topology.importing().empty())
    return log::warning("Refusing a manual failover to node {}, since a slot is being moved", sender.name());
  log::notice("Pausing writes for a manual failover to node {}", sender.name());
  pause_ = Pause{.deadline = now() + kPauseMs, .replica = sender.id};
}

void ManualFailover::advance() {
  if ((attempt_ && now() > attempt_->deadline) || (pause_ && now() > pause_->deadline)) {
    log::warning("The manual failover has timed out");
    cancel();
  }
  if (attempt_) advance_attempt(*attempt_);
  links_.failover_is_manual = may_stand();

  // In this order, since the header may call our offset final only once it is.
  host.set_writes_paused(pause_.has_value());
  links_.writes_paused = pause_.has_value();
  if (pause_) keep_replica_told(*pause_);
}

// Without its link a replica may not have the data at all, whatever the offsets say.
void ManualFailover::advance_attempt(Attempt& attempt) {
  const ReplicationState replication = host.replication();
  if (attempt.has_caught_up || !replication.link_is_up || attempt.final_offset != replication.offset) return;
  attempt.has_caught_up = true;
  election_.cancel();
}

void ManualFailover::keep_replica_told(Pause& pause) {
  Node* const replica = topology.find(pause.replica);
  if (replica == nullptr || (pause.told_at && since(*pause.told_at) < kMsBetweenReminders)) return;
  pause.told_at = now();
  gossip_.ping(*replica);
}

void ManualFailover::cancel() {
  attempt_.reset();
  pause_.reset();
}

}  // namespace rk::cluster
