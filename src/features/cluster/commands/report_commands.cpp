// The subcommands that describe the cluster. Clients route their requests by SLOTS, SHARDS or NODES.

#include <numeric>

#include "features/cluster/commands/commands.hpp"
#include "features/cluster/state/nodes_text.hpp"
#include "redkite/base/address.hpp"
#include "redkite/engine/session.hpp"

namespace rk::cluster {
namespace {

// No other node ever tells a single node its address, and some clients cannot do without one.
std::string ip_shown(const Call& call, const Node& node) {
  const bool is_unknown = node.address.ip.empty() && *call.config().cluster_single_node;
  return is_unknown && !call.session().peer.is_unix ? std::string(host_of(call.session().peer.local_address))
                                                    : node.address.ip;
}

EndpointType preferred_endpoint(const Call& call) {
  return *call.config().of<ClusterSettings>().preferred_endpoint;
}

std::string endpoint_shown(const Call& call, const Node& node) {
  return preferred_endpoint(call) == EndpointType::kIp ? ip_shown(call, node)
                                                       : std::string(endpoint_of(node, call.config()));
}

int64_t offset_of(const Call& call, const Node& node) {
  const Participant& participant = participant_of(call);
  return participant.is_myself(node) ? participant.host.replication().offset : node.replication_offset;
}

// A replica at offset zero has not yet had its primary's data.
bool is_loading(const Call& call, const Node& node) {
  return node.is_replica() && offset_of(call, node) == 0;
}

std::string line_of(const Call& call, const Node& node) {
  const Participant& participant = participant_of(call);
  const Contact& contact = node.contact;
  const std::string ip = ip_shown(call, node);
  return node_line(participant.topology, node,
                   {.ip = ip,
                    .port = port_for(call.session(), node, call.config()),
                    .ping_unix_ms = contact.awaited_since ? participant.to_unix(*contact.awaited_since) : 0,
                    .pong_unix_ms = contact.answered_at ? participant.to_unix(*contact.answered_at) : 0,
                    .is_connected = participant.is_myself(node) || is_connected(node)});
}

Status list_nodes(Call& call) {
  std::string text;
  for (const auto& [id, node] : topology_of(call.engine()).nodes()) text += line_of(call, node) + '\n';
  return call.reply().verbatim(text);
}

Status list_replicas(Call& call) {
  static constexpr Error kNotPrimary{"ERR The specified node is not a master"};
  const Node* const primary = RK_TRY(parse_member(call, call.arg(2)));
  if (primary->is_replica()) return kNotPrimary;
  call.reply().array(primary->replicas.size());
  for (const Node* replica : primary->replicas) call.reply().bulk(line_of(call, *replica));
  return kOk;
}

void reply_with_slot_server(const Call& call, const Node& node) {
  Reply& reply = call.reply();
  const EndpointType preferred = preferred_endpoint(call);
  reply.array(4);
  if (preferred == EndpointType::kUnknown) {
    reply.null();
  } else {
    reply.bulk(endpoint_shown(call, node));
  }
  reply.integer(port_for(call.session(), node, call.config()));
  reply.bulk(node.id);
  const bool adds_ip = preferred != EndpointType::kIp;
  const bool adds_hostname = preferred != EndpointType::kHostname && !node.hostname.empty();
  reply.map((adds_ip ? 1 : 0) + (adds_hostname ? 1 : 0));
  if (adds_ip) reply.field("ip", ip_shown(call, node));
  if (adds_hostname) reply.field("hostname", node.hostname);
}

void reply_with_slot_range(const Call& call, SlotRange range, const Node& owner) {
  std::vector<Node*> replicas = owner.replicas;
  std::erase_if(replicas,
                [&](const Node* replica) { return replica->has_failed() || is_loading(call, *replica); });
  call.reply().array(3 + replicas.size());
  call.reply().integer(range.first);
  call.reply().integer(range.last);
  reply_with_slot_server(call, owner);
  for (const Node* replica : replicas) reply_with_slot_server(call, *replica);
}

Status list_slots(Call& call) {
  const Topology& topology = topology_of(call.engine());
  const auto open = call.reply().open();
  size_t count = 0;
  for (int first = 0, end = 0; first < kHashSlotCount; first = end) {
    const Node* const owner = topology.owner(first);
    while (end < kHashSlotCount && topology.owner(end) == owner) ++end;
    if (owner == nullptr) continue;
    reply_with_slot_range(call, {first, end - 1}, *owner);
    ++count;
  }
  return call.reply().close(open, count);
}

void reply_with_shard_member(const Call& call, const Node& node) {
  Reply& reply = call.reply();
  const NodeAddress& address = node.address;
  reply.map(6 + (address.port != 0 ? 1 : 0) + (address.tls_port != 0 ? 1 : 0) +
            (node.hostname.empty() ? 0 : 1));
  reply.field("id", node.id);
  if (address.port != 0) reply.field("port", address.port);
  if (address.tls_port != 0) reply.field("tls-port", address.tls_port);
  reply.field("ip", ip_shown(call, node));
  reply.field("endpoint", endpoint_shown(call, node));
  if (!node.hostname.empty()) reply.field("hostname", node.hostname);
  reply.field("role", node.is_replica() ? "replica" : "master");
  reply.field("replication-offset", offset_of(call, node));
  const std::string_view unless_failed = is_loading(call, node) ? "loading" : "online";
  reply.field("health", node.has_failed() ? "fail" : unless_failed);
}

Status list_shards(Call& call) {
  std::map<std::string_view, std::vector<const Node*>> shards;
  for (const auto& [id, node] : topology_of(call.engine()).nodes()) {
    if (node.in_handshake) continue;
    std::vector<const Node*>& members = shards[node.shard_id];
    members.insert(node.slot_count > 0 ? members.begin() : members.end(), &node);
  }
  Reply& reply = call.reply();
  reply.array(shards.size());
  for (const auto& [shard_id, members] : shards) {
    std::vector<int> bounds;
    for (const auto [first, last] : members.front()->slots.ranges())
      bounds.insert(bounds.end(), {first, last});
    reply.map(2);
    reply.bulk("slots");
    reply.values(bounds);
    reply.bulk("nodes");
    reply.array(members.size());
    for (const Node* node : members) reply_with_shard_member(call, *node);
  }
  return kOk;
}

Status list_links(Call& call) {
  const Participant& participant = participant_of(call);
  Reply& reply = call.reply();
  const auto open = reply.open();
  size_t count = 0;
  for (const auto& [id, link] : participant.links.all()) {
    if (link.node == nullptr) continue;
    const size_t unsent_bytes = participant.links.unsent_bytes(link);
    reply.map(6);
    reply.field("direction", link.is_inbound() ? "from" : "to");
    reply.field("node", link.node->id);
    reply.field("create-time", link.created_at_unix);
    reply.field("events", unsent_bytes > 0 ? "rw" : "r");
    reply.field("send-buffer-allocated", unsent_bytes);
    reply.field("send-buffer-used", unsent_bytes);
    ++count;
  }
  return reply.close(open, count);
}

std::string message_counts(const Links::Stats::ByType& counts, std::string_view direction) {
  std::string text;
  for (size_t type = 0; type < counts.size(); ++type) {
    if (counts[type] > 0)
      text += fmt::format("cluster_stats_messages_{}_{}:{}\r\n", kMessageTypeNames[type], direction,
                          counts[type]);
  }
  return text + fmt::format("cluster_stats_messages_{}:{}\r\n", direction,
                            std::reduce(counts.begin(), counts.end()));
}

Status summarize(Call& call) {
  const Topology& topology = topology_of(call.engine());
  const Links::Stats& stats = participant_of(call).links.stats;
  std::map<Health, int> slots;
  for (const auto& [id, node] : topology.nodes()) slots[node.health] += node.slot_count;

  std::string text;
  const auto add = [&](std::string_view name, const auto& value) {
    text += fmt::format("{}:{}\r\n", name, value);
  };
  add("cluster_state", topology.is_up ? "ok" : "fail");
  add("cluster_slots_assigned", topology.assigned_slot_count());
  add("cluster_slots_ok", slots[Health::kWell]);
  add("cluster_slots_pfail", slots[Health::kSuspected]);
  add("cluster_slots_fail", slots[Health::kFailed]);
  add("cluster_known_nodes", topology.nodes().size());
  add("cluster_size", topology.voter_count());
  add("cluster_current_epoch", topology.current_epoch);
  add("cluster_my_epoch", topology.my_primary().config_epoch);
  text += message_counts(stats.sent, "sent") + message_counts(stats.received, "received");
  add("total_cluster_links_buffer_limit_exceeded", stats.closed_for_backlog);
  return call.reply().verbatim(text);
}

Status my_id(Call& call) { return call.reply().bulk(topology_of(call.engine()).myself().id); }

Status my_shard_id(Call& call) { return call.reply().bulk(topology_of(call.engine()).myself().shard_id); }

Status count_failure_reports(Call& call) {
  Node* const node = RK_TRY(parse_member(call, call.arg(2)));
  return call.reply().integer(participant_of(call).failures.count_reports(*node));
}

constexpr Command::Extras kReport{.tips = tips::kVaries};

// clang-format off
constexpr Command kCommands[] = {
    {"cluster|info", in_cluster<summarize>, exactly(2), kAnyTime, {},
     "", "Says whether the cluster is up, and gives its counts and epochs.", kReport},
    {"cluster|nodes", in_cluster<list_nodes>, exactly(2), kAnyTime, {},
     "", "Describes each node in a line of text.", kReport},
    {"cluster|replicas", in_cluster<list_replicas>, exactly(3), kAdmin | kAnyTime, {},
     "node-id", "Describes a primary's replicas as CLUSTER NODES does.", kReport},
    {"cluster|slaves", in_cluster<list_replicas>, exactly(3), kAdmin | kAnyTime, {},
     "node-id", "The old name of CLUSTER REPLICAS.", kReport},
    {"cluster|slots", in_cluster<list_slots>, exactly(2), kAnyTime, {},
     "", "Lists the ranges of slots, each with the nodes that serve it.", kReport},
    {"cluster|shards", in_cluster<list_shards>, exactly(2), kAnyTime, {},
     "", "Lists the shards, each with its slots and nodes.", kReport},
    {"cluster|links", in_cluster<list_links>, exactly(2), kAnyTime, {},
     "", "Lists this node's links to and from the others.", kReport},
    {"cluster|myid", in_cluster<my_id>, exactly(2), kAnyTime, {}, "", "Gives this node's ID."},
    {"cluster|myshardid", in_cluster<my_shard_id>, exactly(2), kAnyTime, {},
     "", "Gives the ID of this node's shard.", kReport},
    {"cluster|count-failure-reports", in_cluster<count_failure_reports>, exactly(3), kAdmin | kAnyTime, {},
     "node-id", "Counts the other primaries that suspect a node of having failed.", kReport},
};
// clang-format on

}  // namespace

void add_report_commands(CommandTable& table) { table.add(Group::kCluster, kCommands); }

}  // namespace rk::cluster
