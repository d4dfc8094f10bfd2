// Who belongs to the cluster, and where. A node joins by a handshake that CLUSTER MEET starts, or by the word
// of a member. Any other stranger gets answers to its pings, but is not believed, so that clusters never
// merge by accident.
#pragma once

#include "features/cluster/protocol/gossip.hpp"

namespace rk::cluster {

class Membership : Context {
 public:
  Membership(const Context& context, Links& links, Gossip& gossip)
      : Context(context), links_(links), gossip_(gossip) {}

  void meet(const NodeAddress& address);
  // Also keeps it out for a minute, in which the other nodes hear of that and forget it too.
  void forget(Node& node, Ms ban = Gossip::kBanMs);
  void forget_everyone();
  // Gives up old handshakes, and dials the nodes to which we have no link.
  void tick();

  // The member that sent this, or null for a stranger. It may close the link.
  Node* identify(BusLink& link, const Message& message);
  void hear_heartbeat(Node& sender, const BusLink& link, const Header& header, const Heartbeat& heartbeat);

 private:
  Node& add(const NodeId& id, const NodeAddress& address);
  void remove(Node& node);
  void dial(Node& node);
  Node* start_handshake(const NodeAddress& address);
  Node* finish_handshake(Node& stand_in, const Header& header);
  Node* identify_caller(BusLink& link, const Message& message);
  void move(Node& node, const NodeAddress& address);
  void hear_rumour(const Rumour& rumour);
  void hear_of_forgotten(const Node& sender, const ForgottenNode& forgotten);

  Links& links_;
  Gossip& gossip_;
};

}  // namespace rk::cluster
