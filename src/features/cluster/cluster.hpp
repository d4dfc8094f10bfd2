// What the commands and the routing of a cluster node share.
#pragma once

#include "features/cluster/settings.hpp"
#include "features/cluster/state/topology.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"

namespace rk::cluster {

// The engine's one Topology. Only if Config::in_cluster.
Topology& topology_of(Engine& engine);

Result<int> parse_slot_number(std::string_view text);

// The host by which clients should reach a node, as `cluster-preferred-endpoint-type` says. It is empty if
// they should use the one by which they reached us, and "?" for a missing host name.
std::string_view endpoint_of(const Node& node, const Config& config);
// Its TLS port if this client uses TLS, or else its plain one.
int port_for(const Session& client, const Node& node, const Config& config);

// For the row of a command that a standalone server refuses: `{"asking", in_cluster<asking>, ...}`.
template <Status (*kHandler)(Call&)>
Status in_cluster(Call& call) {
  static constexpr Error kDisabled{"ERR This instance has cluster support disabled"};
  return call.config().in_cluster() ? kHandler(call) : kDisabled;
}

}  // namespace rk::cluster
