#include "features/cluster/protocol/gossip.hpp"

namespace rk::cluster {

void Gossip::ping(Node& node) {
  Contact& contact = node.contact;
  if (!contact.awaited_since) contact.awaited_since = now();
  if (!is_connected(node)) return;
  links_.send(*contact.link_to, contact.must_meet ? MessageType::kMeet : MessageType::kPing,
              heartbeat(sample()));
}

void Gossip::introduce(Node& newcomer) {
  std::vector<Node*> others = links_.others();
  std::erase(others, &newcomer);
  links_.send_to(others, MessageType::kPong, heartbeat({&newcomer}));
  links_.send_to({&newcomer}, MessageType::kPong, heartbeat(others));
}

void Gossip::lift_old_bans() {
  std::erase_if(banned_until_, [&](const auto& ban) { return ban.second <= now(); });
}

// Every suspect, since a majority's reports must meet before they lapse; and a tenth of the rest.
std::vector<Node*> Gossip::sample() const {
  constexpr size_t kLeastPicks = 3;
  std::vector<Node*> chosen;
  std::vector<Node*> rest;
  rest.reserve(topology.nodes().size());
  for (auto& [id, node] : topology.nodes()) {
    if (is_myself(node) || node.in_handshake) continue;
    (node.health == Health::kSuspected ? chosen : rest).push_back(&node);
  }
  for (size_t picks = std::max(kLeastPicks, topology.nodes().size() / 10); picks > 0 && !rest.empty();
       --picks) {
    std::swap(rest[host.random_below(rest.size())], rest.back());
    chosen.push_back(rest.back());
    rest.pop_back();
  }
  return chosen;
}

Heartbeat Gossip::heartbeat(const std::vector<Node*>& subjects) const {
  Heartbeat heartbeat{
      .shard_id = myself().shard_id, .hostname = myself().hostname, .human_name = myself().human_name};
  heartbeat.rumours.reserve(subjects.size());
  for (const Node* node : subjects) {
    const std::optional<Ms>& answered_at = node->contact.answered_at;
    heartbeat.rumours.push_back(
        {.id = node->id,
         .address = node->address,
         .role = node->role,
         .health = node->health,
         .lost_address = node->lost_address,
         .answered_unix_seconds = answered_at ? static_cast<uint32_t>(to_unix(*answered_at) / 1000) : 0});
  }
  for (const auto& [id, until] : banned_until_) {
    if (until > now()) heartbeat.forgotten.push_back({id, static_cast<uint64_t>(until - now()) / 1000});
  }
  return heartbeat;
}

}  // namespace rk::cluster
