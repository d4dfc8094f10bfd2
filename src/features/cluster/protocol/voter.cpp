#include "features/cluster/protocol/voter.hpp"

#include "redkite/base/log.hpp"

namespace rk::cluster {

void Voter::hear_request(const Node& candidate, const BusLink& link, const Header& request) {
  if (!myself().is_voter()) return;
  if (const std::string_view objection = objection_to(candidate, request); !objection.empty())
    return log::notice("Not voting for node {} in epoch {}: {}", candidate.name(), request.current_epoch,
                       objection);
  log::notice("Voting for node {} in epoch {}", candidate.name(), request.current_epoch);
  topology.update(topology.last_vote_epoch, request.current_epoch);
  candidate.primary->contact.voted_at = now();
  links_.send(link, MessageType::kVote);
}

std::string_view Voter::objection_to(const Node& candidate, const Header& request) const {
  if (request.current_epoch < topology.current_epoch) return "that epoch is over";
  if (request.current_epoch <= topology.last_vote_epoch) return "we have voted in it already";
  const Node* const primary = candidate.primary;
  if (primary == nullptr || primary->id != request.primary)
    return "we do not know it as that primary's replica";
  if (claims_.find_newer_claimant(request) != nullptr) return "some of the slots have a newer owner";
  if (request.is_manual) return "";
  if (!primary->has_failed()) return "its primary has not failed";
  // The winner of that election needs time to be heard, or a second one would depose it.
  const std::optional<Ms>& voted_at = primary->contact.voted_at;
  if (voted_at && since(*voted_at) < 2 * node_timeout()) return "we have just voted to replace its primary";
  return "";
}

}  // namespace rk::cluster
