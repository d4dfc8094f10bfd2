// A topology as text, one line for each node: the reply of CLUSTER NODES, and nodes.conf. Redis reads and
// writes the same.
//
//   ID IP:PORT@BUS-PORT[,HOSTNAME[,NAME=VALUE...]] FLAGS PRIMARY PING PONG EPOCH LINK [SLOTS...]
#pragma once

#include "features/cluster/state/topology.hpp"

namespace rk::cluster {

// What a line says that the topology does not.
struct LineFacts {
  std::string_view ip;
  int port = 0;
  int64_t ping_unix_ms = 0;
  int64_t pong_unix_ms = 0;
  bool is_connected = false;
};

// Without a line break.
std::string node_line(const Topology& topology, const Node& node, const LineFacts& facts);

std::string print_nodes_file(const Topology& topology, Transport transport);
// `topology` must be new. Throws std::runtime_error, which names the line and its fault.
void parse_nodes_file(std::string_view text, Transport transport, Topology& topology);

}  // namespace rk::cluster
