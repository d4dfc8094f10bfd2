#include "features/cluster/protocol/claims.hpp"

#include "redkite/base/log.hpp"

namespace rk::cluster {

void Claims::hear_heartbeat(Node& sender, const BusLink& link, const Header& header) {
  // A node's current epoch is never below its config epoch, so this was sent before a claim that has
  // overtaken it.
  if (header.current_epoch < sender.config_epoch) return;
  if (header.primary.empty()) {
    hear_from_primary(sender, header);
  } else {
    hear_from_replica(sender, header);
  }

  const Node& its_primary = sender.primary != nullptr ? *sender.primary : sender;
  if (header.slots == its_primary.slots) return;
  if (const Node* owner = find_newer_claimant(header))
    links_.send(link, MessageType::kUpdate,
                Update{owner->id, owner->config_epoch, owner->slots.without(owner->disowned)});
}

void Claims::hear_from_primary(Node& sender, const Header& header) {
  topology.make_primary(sender);
  topology.update(sender.config_epoch, std::max(sender.config_epoch, header.config_epoch));
  if (header.slots == sender.slots) {
    sender.disowned = {};
  } else {
    apply_claim(sender, header.slots);
    // They stay with it until their new owner speaks, so that they are served meanwhile.
    sender.disowned = sender.slots.without(header.slots);
  }
  if (myself().is_primary() && header.config_epoch == myself().config_epoch) resolve_collision(sender);
}

void Claims::hear_from_replica(Node& sender, const Header& header) {
  Node* primary = topology.find(header.primary);
  if (primary != nullptr && primary->in_handshake) primary = nullptr;

  // It has stepped down, and we have not yet heard from its successor.
  if (sender.slot_count > 0 && primary != nullptr && !is_myself(*primary)) {
    hear_update({primary->id, header.config_epoch, header.slots});
    for (const int slot : sender.slots.list()) {
      if (primary->is_primary() && header.slots.contains(slot)) topology.assign(slot, primary);
    }
  }
  topology.move_slots(sender, nullptr);
  topology.make_replica(sender, primary);

  // Replicas of replicas would never be elected.
  if (&sender == myself().primary && primary != nullptr && !is_myself(*primary)) become_replica_of(*primary);
}

void Claims::hear_update(const Update& update) {
  Node* const owner = topology.find(update.owner);
  if (owner == nullptr || is_myself(*owner) || owner->in_handshake ||
      update.config_epoch <= owner->config_epoch)
    return;
  topology.make_primary(*owner);
  topology.update(owner->config_epoch, update.config_epoch);
  topology.raise_current_epoch(update.config_epoch);
  apply_claim(*owner, update.slots);
}

void Claims::apply_claim(Node& claimant, const SlotSet& slots) {
  Node& my_primary = topology.my_primary();
  int taken_from_us = 0;
  for (const int slot : slots.without(claimant.slots).list()) {
    const Node* const rival = topology.claimant(slot);
    if (rival != nullptr && rival->config_epoch >= claimant.config_epoch) continue;
    const Node* const previous = topology.owner(slot);
    if (previous == &my_primary) ++taken_from_us;
    if (previous == &myself()) (lost_slots_ ? *lost_slots_ : lost_slots_.emplace()).add(slot);
    topology.assign(slot, &claimant);
  }
  if (taken_from_us == 0 || my_primary.slot_count > 0) return;

  // Our shard has nothing left to serve, so we go where its slots went.
  const bool is_failover = claimant.shard_id == my_primary.shard_id || claimant.slot_count == taken_from_us;
  if (is_failover || *settings.allow_replica_migration) become_replica_of(claimant);
}

// Equal epochs could not settle a dispute. Redis has the node with the lower ID move on.
void Claims::resolve_collision(const Node& other) {
  if (myself().id > other.id) return;
  topology.update(myself().config_epoch, take_new_epoch());
  log::verbose("Node {} has our config epoch, so ours is now {}", other.name(), myself().config_epoch);
}

void Claims::become_replica_of(Node& primary) {
  if (myself().primary == &primary) return;
  log::notice("Following node {}", primary.name());
  topology.move_slots(myself(), nullptr);
  topology.close_all_slots();
  topology.make_replica(myself(), &primary);
}

void Claims::replace_primary(Epoch epoch) {
  Node& previous = *myself().primary;
  log::notice("Taking over the {} slots of node {} in epoch {}", previous.slot_count, previous.name(), epoch);
  topology.make_primary(myself());
  topology.update(myself().config_epoch, epoch);
  topology.move_slots(previous, &myself());
}

Epoch Claims::take_new_epoch() {
  topology.raise_current_epoch(topology.current_epoch + 1);
  return topology.current_epoch;
}

bool Claims::outbid_everyone() {
  if (myself().config_epoch != 0 && myself().config_epoch == topology.current_epoch) return false;
  topology.update(myself().config_epoch, take_new_epoch());
  return true;
}

const Node* Claims::find_newer_claimant(const Header& header) const {
  for (const int slot : header.slots.list()) {
    const Node* const claimant = topology.claimant(slot);
    if (claimant != nullptr && claimant->config_epoch > header.config_epoch && claimant->id != header.sender)
      return claimant;
  }
  return nullptr;
}

std::optional<SlotSet> Claims::take_lost_slots() {
  const std::optional<SlotSet> lost = std::exchange(lost_slots_, std::nullopt);
  // A replica's data is its primary's business.
  if (!lost || !myself().is_primary()) return std::nullopt;
  return lost->without(myself().slots);
}

}  // namespace rk::cluster
