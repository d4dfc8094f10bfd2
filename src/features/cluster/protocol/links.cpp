#include "features/cluster/protocol/links.hpp"

#include "features/cluster/wire/codec.hpp"
#include "redkite/base/log.hpp"

namespace rk::cluster {
namespace {

constexpr size_t kDefaultSendLimitBytes = size_t{1} << 30;
// A stranger has only heartbeats to send, and this holds rumours of 10,000 nodes.
constexpr size_t kLongestFromStranger = size_t{1} << 20;
constexpr Ms kLeastPatienceWithStrangers = 10'000;

}  // namespace

BusLink* Links::find(LinkId id) {
  const auto found = links_.find(id);
  return found == links_.end() ? nullptr : &found->second;
}

BusLink& Links::add_link() {
  BusLink& link = links_[++last_id_];
  link.id = last_id_;
  link.created_at = now();
  link.created_at_unix = host.unix_now();
  link.heard_at = now();
  return link;
}

void Links::dial(Node& node) {
  RK_CHECK(node.contact.link_to == nullptr);
  BusLink& link = add_link();
  link.node = &node;
  node.contact.link_to = &link;
  network_.dial(link.id, node.address);
}

BusLink& Links::accept(std::string peer_ip, std::string local_ip) {
  RK_CHECK(!peer_ip.empty());
  BusLink& link = add_link();
  link.is_open = true;
  link.peer_ip = std::move(peer_ip);
  link.local_ip = std::move(local_ip);
  return link;
}

void Links::attribute(BusLink& inbound, Node& node) {
  RK_CHECK(inbound.is_inbound() && inbound.node == nullptr);
  close(node.contact.link_from);
  inbound.node = &node;
  node.contact.link_from = &inbound;
}

void Links::close(BusLink* link) {
  if (link == nullptr) return;
  if (link->node != nullptr) {
    Contact& contact = link->node->contact;
    (link->is_inbound() ? contact.link_from : contact.link_to) = nullptr;
  }
  const LinkId id = link->id;
  network_.close(id);
  links_.erase(id);
}

void Links::close_both(Node& node) {
  close(node.contact.link_to);
  close(node.contact.link_from);
}

void Links::close_useless() {
  const size_t limit = *settings.link_send_limit > 0 ? *settings.link_send_limit : kDefaultSendLimitBytes;
  const Ms patience = std::max(2 * node_timeout(), kLeastPatienceWithStrangers);
  std::vector<BusLink*> useless;
  for (auto& [id, link] : links_) {
    if (unsent_bytes(link) > limit) {
      log::warning("Closing a cluster link of {}: its {} unsent bytes are over cluster-link-sendbuf-limit",
                   link.peer_name(), unsent_bytes(link));
      ++stats.closed_for_backlog;
      useless.push_back(&link);
    } else if (link.node == nullptr && since(link.heard_at) > patience) {
      useless.push_back(&link);
    }
  }
  for (BusLink* link : useless) close(link);
}

Result<bool> Links::has_message(const BusLink& link) {
  static constexpr Error kTooLong{"it is too long for a stranger's"};
  if (link.input.size() < kPrefixBytes) return false;
  const size_t length = RK_TRY(message_length(link.input.view()));
  if (link.node == nullptr && length > kLongestFromStranger) return kTooLong;
  return link.input.size() >= length;
}

Result<Message> Links::take_message(BusLink& link) {
  const size_t length = RK_TRY(message_length(link.input.view()));
  Message message = RK_TRY(decode(link.input.view().substr(0, length), host.transport()));
  link.input.consume(length);
  link.heard_at = now();
  if (const auto type = static_cast<size_t>(message.type); type < stats.received.size())
    ++stats.received[type];
  return message;
}

std::shared_ptr<const std::string> Links::compose(MessageType type, Body body) const {
  const Node& me = myself();
  Header header{.sender = me.id,
                .primary = me.primary != nullptr ? me.primary->id : "",
                .address = me.address,
                .current_epoch = topology.current_epoch,
                .config_epoch = topology.my_primary().config_epoch,
                .slots = topology.my_primary().slots,
                .replication_offset = host.replication().offset,
                .never_fails_over = me.never_fails_over,
                .cluster_is_up = topology.is_up,
                .writes_paused = writes_paused,
                .is_manual = failover_is_manual && type == MessageType::kVoteRequest};
  // Unless we are told what to announce, the receiver knows best where we are.
  if (settings.announce_ip->empty()) header.address.ip.clear();
  return std::make_shared<const std::string>(
      encode({type, std::move(header), std::move(body)}, host.transport()));
}

void Links::send(const BusLink& link, MessageType type, Body body) {
  if (link.is_open) queue_.push_back({link.id, type, compose(type, std::move(body))});
}

void Links::send_to(const std::vector<Node*>& nodes, MessageType type, Body body) {
  if (nodes.empty()) return;
  const auto bytes = compose(type, std::move(body));
  for (const Node* node : nodes) {
    if (is_connected(*node)) queue_.push_back({node->contact.link_to->id, type, bytes});
  }
}

std::vector<Node*> Links::others() const {
  std::vector<Node*> nodes;
  for (auto& [id, node] : topology.nodes()) {
    if (is_connected(node) && !node.in_handshake) nodes.push_back(&node);
  }
  return nodes;
}

void Links::drop_queued(MessageType type) {
  std::erase_if(queue_, [&](const Queued& queued) { return queued.type == type; });
}

void Links::send_queued() {
  for (const Queued& queued : std::exchange(queue_, {})) {
    if (!links_.contains(queued.link)) continue;
    ++stats.sent[static_cast<size_t>(queued.type)];
    network_.send(queued.link, *queued.bytes);
  }
}

}  // namespace rk::cluster
