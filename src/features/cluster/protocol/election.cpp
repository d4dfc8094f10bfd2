#include "features/cluster/protocol/election.hpp"

#include "redkite/base/log.hpp"

namespace rk::cluster {
namespace {

// Time for the voters to hear of the failure, and for the other replicas' offsets to arrive.
constexpr Ms kLeastDelayMs = 250;
constexpr Ms kRandomDelayMs = 250;
constexpr Ms kDelayPerBetterReplicaMs = 1000;
constexpr Ms kDelayPerOtherShardMs = 300;
constexpr Ms kLeastVotingMs = 2000;

}  // namespace

void Election::advance() {
  if (!has_cause()) {
    reported_stale_data_ = false;
    return cancel();
  }
  if (!data_is_fresh()) {
    if (!reported_stale_data_)
      log::warning(
          "Not replacing the failed primary: our data is older than cluster-replica-validity-factor allows");
    reported_stale_data_ = true;
    return cancel();
  }

  // After a lost election, the voters would refuse us for a while.
  if (campaign_ && campaign_->asked_at && since(*campaign_->asked_at) > 2 * voting_time()) cancel();
  if (!campaign_) {
    campaign_ =
        Campaign{.earliest_turn = now() + kLeastDelayMs + static_cast<Ms>(host.random_below(kRandomDelayMs))};
    gossip_.tell(myself().primary->replicas);
  }
  if (!campaign_->asked_at && now() >= campaign_->earliest_turn + wait_for_others())
    ask_for_votes(*campaign_);
  count_votes(*campaign_);
}

void Election::advance_manually() {
  if (myself().primary == nullptr || myself().primary->slot_count == 0) return;
  if (!campaign_) ask_for_votes(campaign_.emplace(Campaign{}));
  count_votes(*campaign_);
}

bool Election::has_cause() const {
  const Node* const primary = myself().primary;
  return primary != nullptr && primary->has_failed() && primary->slot_count > 0 && !myself().never_fails_over;
}

bool Election::data_is_fresh() const {
  if (*settings.validity_factor == 0) return true;
  // It has taken one node timeout to notice the failure.
  const std::optional<Ms> age = host.replication().data_age;
  return age && *age - node_timeout() <= node_timeout() * *settings.validity_factor;
}

Ms Election::voting_time() const { return std::max(2 * node_timeout(), kLeastVotingMs); }

// The replica with the most data goes first. Shards that fail together take turns too, since their candidates
// would split the votes of one epoch.
Ms Election::wait_for_others() const {
  const Node& primary = *myself().primary;
  const int64_t my_offset = host.replication().offset;
  Ms wait = 0;
  for (const Node* other : primary.replicas) {
    if (is_myself(*other) || other->never_fails_over || other->has_failed()) continue;
    if (other->replication_offset > my_offset ||
        (other->replication_offset == my_offset && other->id < myself().id))
      wait += kDelayPerBetterReplicaMs;
  }
  for (const auto& [id, node] : topology.nodes()) {
    if (node.is_voter() && node.has_failed() && !node.replicas.empty() && id < primary.id)
      wait += kDelayPerOtherShardMs;
  }
  return wait;
}

void Election::ask_for_votes(Campaign& campaign) {
  campaign.asked_at = now();
  campaign.epoch = claims_.take_new_epoch();
  log::notice("Asking for votes in epoch {}, to replace node {}", campaign.epoch, myself().primary->name());
  links_.broadcast(MessageType::kVoteRequest);
}

// A voter's current epoch is the one in which it votes.
void Election::hear_vote(const Node& voter, const Header& header) {
  if (campaign_ && campaign_->asked_at && header.current_epoch == campaign_->epoch && voter.is_voter())
    campaign_->votes.insert(voter.id);
}

void Election::count_votes(const Campaign& campaign) {
  if (!campaign.asked_at || since(*campaign.asked_at) > voting_time()) return;
  if (std::ssize(campaign.votes) >= topology.majority()) claims_.replace_primary(campaign.epoch);
}

}  // namespace rk::cluster
