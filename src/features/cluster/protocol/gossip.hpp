// Sends heartbeats. Each carries rumours of a few other nodes, by which news reaches the whole cluster, and
// names the nodes that have lately been forgotten, so that no rumour brings them back.
#pragma once

#include "features/cluster/protocol/links.hpp"

namespace rk::cluster {

class Gossip : Context {
 public:
  static constexpr Ms kBanMs = 60'000;

  Gossip(const Context& context, Links& links) : Context(context), links_(links) {}

  void ping(Node& node);
  void answer(const BusLink& link) { links_.send(link, MessageType::kPong, heartbeat(sample())); }

  // These do not wait for a ping: a PONG that nobody asked for needs no answer, and tells just as much.
  void tell(const std::vector<Node*>& nodes) {
    links_.send_to(nodes, MessageType::kPong, heartbeat(sample()));
  }
  void tell_everyone() { tell(links_.others()); }
  // Tells everyone of the newcomer, and it of everyone.
  void introduce(Node& newcomer);

  void ban(const NodeId& id, Ms duration) { banned_until_[id] = now() + duration; }
  bool is_banned(std::string_view id) const { return banned_until_.contains(id); }
  void lift_ban(const NodeId& id) { banned_until_.erase(id); }
  void lift_all_bans() { banned_until_.clear(); }
  void lift_old_bans();

 private:
  std::vector<Node*> sample() const;
  Heartbeat heartbeat(const std::vector<Node*>& subjects) const;

  Links& links_;
  std::map<NodeId, Ms, std::less<>> banned_until_;
};

}  // namespace rk::cluster
