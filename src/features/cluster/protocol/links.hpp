// The links to other nodes, and the messages that wait to go out on them. Two nodes have two links, since
// each dials the other. So one node's messages may arrive out of order.
#pragma once

#include <memory>

#include "features/cluster/protocol/context.hpp"
#include "redkite/base/memory/buffer.hpp"
#include "redkite/base/status.hpp"

namespace rk::cluster {

struct BusLink {
  bool is_inbound() const { return !peer_ip.empty(); }
  std::string peer_name() const { return node != nullptr ? node->name() : peer_ip; }

  LinkId id = 0;
  Node* node = nullptr;  // An inbound link has none until a node that we know speaks on it.
  bool is_open = false;
  Ms created_at = 0;
  UnixMs created_at_unix = 0;  // Tools tell links apart by it, so it must not waver.
  Ms heard_at = 0;
  std::string peer_ip;  // These two are known only for an inbound link.
  std::string local_ip;
  Buffer input;
};

inline bool is_connected(const Node& node) {
  return node.contact.link_to != nullptr && node.contact.link_to->is_open;
}

class Links : Context {
 public:
  struct Stats {
    using ByType = std::array<uint64_t, kMessageTypeNames.size()>;
    ByType sent{};
    ByType received{};
    uint64_t closed_for_backlog = 0;
  };

  Links(const Context& context, Network& network) : Context(context), network_(network) {}

  const std::map<LinkId, BusLink>& all() const { return links_; }
  BusLink* find(LinkId id);
  size_t unsent_bytes(const BusLink& link) const { return network_.unsent_bytes(link.id); }

  void dial(Node& node);
  BusLink& accept(std::string peer_ip, std::string local_ip);
  // Closes the node's previous inbound link.
  void attribute(BusLink& inbound, Node& node);
  // Does nothing with null.
  void close(BusLink* link);
  void close_both(Node& node);
  // Those with too much to send, and those of strangers that have fallen silent.
  void close_useless();

  // Whether a whole message has arrived. The link is of no use after an error from either of these.
  static Result<bool> has_message(const BusLink& link);
  // Its views last until the link's input next changes.
  Result<Message> take_message(BusLink& link);

  // These only queue the message, under a header that describes this node as it is now. A node that is not
  // connected gets nothing.
  void send(const BusLink& link, MessageType type, Body body = {});
  void send_to(const std::vector<Node*>& nodes, MessageType type, Body body = {});
  void broadcast(MessageType type, Body body = {}) { send_to(others(), type, std::move(body)); }
  // The members that a message can reach.
  std::vector<Node*> others() const;

  void drop_queued(MessageType type);
  void send_queued();

  // For the header.
  bool writes_paused = false;
  bool failover_is_manual = false;
  Stats stats;

 private:
  struct Queued {
    LinkId link;
    MessageType type;
    std::shared_ptr<const std::string> bytes;
  };

  BusLink& add_link();
  std::shared_ptr<const std::string> compose(MessageType type, Body body) const;

  Network& network_;
  std::map<LinkId, BusLink> links_;
  LinkId last_id_ = 0;
  std::vector<Queued> queue_;
};

}  // namespace rk::cluster
