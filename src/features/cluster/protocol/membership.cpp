#include "features/cluster/protocol/membership.hpp"

#include "redkite/base/log.hpp"

namespace rk::cluster {
namespace {

constexpr Ms kLeastHandshakeMs = 1000;

NodeAddress address_of_caller(const BusLink& inbound, const Header& header) {
  NodeAddress address = header.address;
  if (address.ip.empty()) address.ip = inbound.peer_ip;
  return address;
}

}  // namespace

void Membership::meet(const NodeAddress& address) {
  if (Node* const stand_in = start_handshake(address)) stand_in->contact.must_meet = true;
}

void Membership::forget(Node& node, Ms ban) {
  log::notice("Forgetting node {}", node.name());
  gossip_.ban(node.id, ban);
  remove(node);
}

void Membership::forget_everyone() {
  std::vector<Node*> others;
  for (auto& [id, node] : topology.nodes()) {
    if (!is_myself(node)) others.push_back(&node);
  }
  for (Node* node : others) remove(*node);
  gossip_.lift_all_bans();
}

void Membership::tick() {
  std::vector<Node*> unanswered;
  for (auto& [id, node] : topology.nodes()) {
    if (node.in_handshake && since(node.contact.known_since) > std::max(node_timeout(), kLeastHandshakeMs)) {
      unanswered.push_back(&node);
    } else if (!is_myself(node) && node.contact.link_to == nullptr) {
      dial(node);
    }
  }
  for (Node* node : unanswered) {
    log::notice("No cluster node answered at {} port {}", node->address.ip, node->address.bus_port);
    remove(*node);
  }
}

Node& Membership::add(const NodeId& id, const NodeAddress& address) {
  Node& node = topology.add(id);
  node.address = address;
  node.contact.known_since = now();
  dial(node);
  return node;
}

void Membership::remove(Node& node) {
  links_.close_both(node);
  topology.remove(node);
}

// A node that cannot be reached at all must come under suspicion as a silent one does.
void Membership::dial(Node& node) {
  if (!node.contact.awaited_since) node.contact.awaited_since = now();
  if (!node.lost_address && !node.address.ip.empty()) links_.dial(node);
}

// Null if one is under way.
Node* Membership::start_handshake(const NodeAddress& address) {
  for (const auto& [id, node] : topology.nodes()) {
    if (node.in_handshake && node.address.ip == address.ip && node.address.bus_port == address.bus_port)
      return nullptr;
  }
  Node& stand_in = add(host.new_id(), address);
  stand_in.in_handshake = true;
  return &stand_in;
}

Node* Membership::finish_handshake(Node& stand_in, const Header& header) {
  NodeAddress address = header.address;
  if (address.ip.empty()) address.ip = stand_in.address.ip;
  if (Node* const known = topology.find(header.sender)) {
    const bool claims_stand_ins_id = known == &stand_in;
    remove(stand_in);
    if (!claims_stand_ins_id && !is_myself(*known) && !is_connected(*known)) move(*known, address);
    return nullptr;
  }
  Node& node = stand_in;
  topology.rename(node, header.sender);
  node.address = address;
  node.in_handshake = false;
  node.contact.must_meet = false;
  gossip_.lift_ban(node.id);
  log::notice("Met node {} at {} port {}", node.id, address.ip, address.port_of(host.transport()));
  gossip_.introduce(node);
  return &node;
}

Node* Membership::identify(BusLink& link, const Message& message) {
  if (link.is_inbound()) return identify_caller(link, message);
  Node& dialled = *link.node;
  if (dialled.in_handshake)
    return message.type == MessageType::kPong ? finish_handshake(dialled, message.header) : nullptr;
  if (dialled.id == message.header.sender) return &dialled;

  log::notice("Node {} is gone from its address, where {} answers now", dialled.name(),
              message.header.sender);
  links_.close(&link);
  topology.update(dialled.address, {});
  dialled.lost_address = true;
  return nullptr;
}

Node* Membership::identify_caller(BusLink& link, const Message& message) {
  const bool is_meet = message.type == MessageType::kMeet;
  if (settings.announce_ip->empty() && (is_meet || myself().address.ip.empty()))
    topology.update(myself().address.ip, link.local_ip);

  Node* const sender = topology.find(message.header.sender);
  if (link.node != nullptr && link.node != sender) {
    links_.close(&link);  // Its node has taken a new ID.
    return nullptr;
  }
  if (sender == nullptr && is_meet) start_handshake(address_of_caller(link, message.header));
  if (sender == nullptr || is_myself(*sender) || sender->in_handshake) return nullptr;
  if (link.node == nullptr) links_.attribute(link, *sender);
  return sender;
}

void Membership::move(Node& node, const NodeAddress& address) {
  if (node.address == address) return;
  log::notice("Node {} is now at {} port {}", node.name(), address.ip, address.port_of(host.transport()));
  if (node.address.ip != address.ip || node.address.bus_port != address.bus_port)
    links_.close(node.contact.link_to);
  topology.update(node.address, address);
  node.lost_address = false;
}

void Membership::hear_heartbeat(Node& sender, const BusLink& link, const Header& header,
                                const Heartbeat& heartbeat) {
  if (link.is_inbound()) move(sender, address_of_caller(link, header));
  topology.update(sender.never_fails_over, header.never_fails_over);
  if (!heartbeat.shard_id.empty()) {
    topology.update(sender.hostname, heartbeat.hostname);
    topology.update(sender.human_name, heartbeat.human_name);
    if (sender.primary == nullptr) topology.set_shard(sender, heartbeat.shard_id);
  }
  for (const ForgottenNode& forgotten : heartbeat.forgotten) hear_of_forgotten(sender, forgotten);
  for (const Rumour& rumour : heartbeat.rumours) {
    if (rumour.id != sender.id) hear_rumour(rumour);
  }
}

void Membership::hear_rumour(const Rumour& rumour) {
  if (rumour.lost_address || rumour.address.ip.empty()) return;
  Node* const known = topology.find(rumour.id);
  if (known == nullptr && !gossip_.is_banned(rumour.id)) {
    Node& node = add(rumour.id, rumour.address);
    if (rumour.role == Role::kPrimary) topology.make_primary(node);
    if (rumour.role == Role::kReplica) topology.make_replica(node, nullptr);
  } else if (known != nullptr && known->health != Health::kWell && rumour.health == Health::kWell) {
    move(*known, rumour.address);  // The sender can reach it and we cannot.
  }
}

void Membership::hear_of_forgotten(const Node& sender, const ForgottenNode& forgotten) {
  Node* const node = topology.find(forgotten.id);
  if (node == nullptr || node == &sender || is_myself(*node) || node == myself().primary) return;
  forget(*node, static_cast<Ms>(std::min<uint64_t>(forgotten.seconds_left, Gossip::kBanMs / 1000)) * 1000);
}

}  // namespace rk::cluster
