// The `cluster-*` settings. Those that say whether this is a cluster node at all are in Config.
#pragma once

#include "redkite/config/own_settings.hpp"
#include "redkite/config/values.hpp"

namespace rk::cluster {

enum class EndpointType { kIp, kHostname, kUnknown };

struct ClusterSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  static constexpr Domain kPorts = between(0, 65535);
  static constexpr Domain kCounts = between(0, INT32_MAX);

  // clang-format off
  Setting<std::string> config_file{owner, "cluster-config-file", "nodes.conf", kAtStartup,
      "The file in which a cluster node keeps its ID and what it knows of the others. The server writes it."};
  Setting<int64_t> bus_port{owner, "cluster-port", "0", kAtStartup,
      "The port on which other nodes reach this one. 0 means the clients' port plus 10000.", kPorts};
  Setting<int64_t> node_timeout_ms{owner, "cluster-node-timeout", "15000", kLive,
      "How many milliseconds a node may be silent before it is suspected of having failed."};
  Setting<int64_t> ping_interval_ms{owner, "cluster-ping-interval", "0", kHidden,
      "The longest time between pings to a node, in milliseconds. 0 means half of `cluster-node-timeout`."};
  Setting<Bytes> link_send_limit{owner, "cluster-link-sendbuf-limit", "0", kLive,
      "A link to another node is closed when this much waits to be sent on it. 0 means 1 GB."};

  Setting<bool> require_full_coverage{owner, "cluster-require-full-coverage", "yes", kLive,
      "Refuses all keys while any slot has no working owner."};
  Setting<bool> allow_reads_when_down{owner, "cluster-allow-reads-when-down", "no", kLive,
      "Serves reads of this node's own slots while the cluster is down."};
  Setting<bool> allow_shard_channels_when_down{owner, "cluster-allow-pubsubshard-when-down", "yes", kLive,
      "Serves the shard channels of this node's own slots while the cluster is down."};

  Setting<bool> no_failover{owner, "cluster-replica-no-failover cluster-slave-no-failover", "no", kLive,
      "Keeps this replica from replacing its primary, unless CLUSTER FAILOVER tells it to."};
  Setting<int64_t> validity_factor{owner, "cluster-replica-validity-factor cluster-slave-validity-factor", "10", kLive,
      "A replica that has not heard from its primary for this many node timeouts does not replace it. "
      "0 means no limit.", kCounts};
  Setting<bool> allow_replica_migration{owner, "cluster-allow-replica-migration", "yes", kLive,
      "Lets a spare replica move to a primary that has none, and a primary that has given away its last slot "
      "become a replica."};
  Setting<int64_t> migration_barrier{owner, "cluster-migration-barrier", "1", kLive,
      "How many working replicas a primary must keep when one of them moves to another.", kCounts};

  Setting<std::string> announce_ip{owner, "cluster-announce-ip", "", kLive,
      "The address that clients and other nodes are given for this node, if not the one that they see."};
  Setting<int64_t> announce_port{owner, "cluster-announce-port", "0", kLive,
      "The port that they are given in place of `port`.", kPorts};
  Setting<int64_t> announce_tls_port{owner, "cluster-announce-tls-port", "0", kLive,
      "The port that they are given in place of `tls-port`.", kPorts};
  Setting<int64_t> announce_bus_port{owner, "cluster-announce-bus-port", "0", kLive,
      "The port that other nodes are given in place of `cluster-port`.", kPorts};
  Setting<std::string> announce_hostname{owner, "cluster-announce-hostname", "", kLive,
      "A host name for this node, which clients are given beside its address."};
  Setting<std::string> announce_human_name{owner, "cluster-announce-human-nodename", "", kLive,
      "A name for this node in other nodes' logs."};
  Setting<EndpointType> preferred_endpoint{owner, "cluster-preferred-endpoint-type", "ip", kLive,
      "How redirects and CLUSTER SLOTS name a node.", one_of("ip hostname unknown-endpoint")};
  // clang-format on
};

}  // namespace rk::cluster
