// What the CLUSTER subcommands share.
#pragma once

#include "features/cluster/bus/bus.hpp"
#include "features/cluster/cluster.hpp"

namespace rk::cluster {

void add_report_commands(CommandTable& table);
void add_ownership_commands(CommandTable& table);
void add_node_commands(CommandTable& table);
void add_debug_actions(Engine& engine);

inline constexpr uint32_t kChangesCluster = kAdmin | kWhileStale | kNoAsyncLoading;
inline constexpr size_t kLongestEchoedWord = 128;

inline Participant& participant_of(const Call& call) { return call.engine().feature<Bus>().participant(); }

// For the row of a command that changes the topology.
template <Status (*kHandler)(Call&)>
Status changing(Call& call) {
  RK_TRY(in_cluster<kHandler>(call));
  call.engine().feature<Bus>().settle_after(call);
  return kOk;
}

// Null also for a node in its handshake, which may yet vanish.
inline Node* find_member(const Call& call, std::string_view id) {
  Node* const node = topology_of(call.engine()).find(id);
  return node != nullptr && !node->in_handshake ? node : nullptr;
}

inline Status unknown_node(std::string_view id) {
  return fail("ERR Unknown node {}", id.substr(0, kLongestEchoedWord));
}

inline Result<Node*> parse_member(const Call& call, std::string_view id) {
  if (Node* const node = find_member(call, id)) return node;
  return unknown_node(id);
}

}  // namespace rk::cluster
