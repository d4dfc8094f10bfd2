#include <fmt/format.h>

#include "features/cluster/state/nodes_text.hpp"

namespace rk::cluster {
namespace {

std::string flags_of(const Topology& topology, const Node& node) {
  std::string flags;
  if (&node == &topology.myself()) flags += ",myself";
  if (node.is_primary()) flags += ",master";
  if (node.is_replica()) flags += ",slave";
  if (node.health == Health::kSuspected) flags += ",fail?";
  if (node.has_failed()) flags += ",fail";
  if (node.in_handshake) flags += ",handshake";
  if (node.lost_address) flags += ",noaddr";
  if (node.never_fails_over) flags += ",nofailover";
  return flags.empty() ? "noflags" : flags.substr(1);
}

std::string slots_of(const Topology& topology, const Node& node) {
  std::string text;
  if (node.slot_count > 0) {
    for (const auto [first, last] : node.slots.ranges())
      text += first == last ? fmt::format(" {}", first) : fmt::format(" {}-{}", first, last);
  }
  if (&node != &topology.myself()) return text;
  for (const auto& [slot, target] : topology.migrating()) text += fmt::format(" [{}->-{}]", slot, target->id);
  for (const auto& [slot, source] : topology.importing()) text += fmt::format(" [{}-<-{}]", slot, source->id);
  return text;
}

std::string line_with(const Topology& topology, const Node& node, const LineFacts& facts,
                      std::string_view names) {
  const Node* const primary = node.primary;
  return fmt::format("{} {}:{}@{}{} {} {} {} {} {} {}{}", node.id, facts.ip, facts.port,
                     node.address.bus_port, names, flags_of(topology, node),
                     primary != nullptr ? primary->id : "-", facts.ping_unix_ms, facts.pong_unix_ms,
                     (primary != nullptr ? *primary : node).config_epoch,
                     facts.is_connected ? "connected" : "disconnected", slots_of(topology, node));
}

// Redis refuses a file with a field that it does not know.
std::string names_in_file(const Node& node, Transport transport) {
  std::string names = "," + node.hostname;
  names += transport == Transport::kTls ? fmt::format(",tcp-port={}", node.address.port)
                                        : fmt::format(",tls-port={}", node.address.tls_port);
  if (!node.human_name.empty()) names += ",nodename=" + node.human_name;
  return names + ",shard-id=" + node.shard_id;
}

}  // namespace

std::string node_line(const Topology& topology, const Node& node, const LineFacts& facts) {
  return line_with(topology, node, facts, node.hostname.empty() ? "" : "," + node.hostname);
}

std::string print_nodes_file(const Topology& topology, Transport transport) {
  std::string text;
  for (const auto& [id, node] : topology.nodes()) {
    if (node.in_handshake) continue;
    const LineFacts facts{.ip = node.address.ip,
                          .port = node.address.port_of(transport),
                          .is_connected = &node == &topology.myself()};
    text += line_with(topology, node, facts, names_in_file(node, transport)) + '\n';
  }
  return text + fmt::format("vars currentEpoch {} lastVoteEpoch {}\n", topology.current_epoch,
                            topology.last_vote_epoch);
}

}  // namespace rk::cluster
