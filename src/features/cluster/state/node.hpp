// One member of the cluster, as this server knows it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "features/cluster/state/slot_set.hpp"

namespace rk::cluster {

// Forty hexadecimal digits, chosen at random. A shard's ID has the same form.
using NodeId = std::string;
inline constexpr size_t kIdLength = 40;

// Orders the changes of a cluster: of two claims to a slot, the one with the higher epoch wins.
using Epoch = uint64_t;

// A duration, or a time on a clock that never jumps.
using Ms = int64_t;

// Whether the bus uses TLS. If so, a node's TLS port comes first wherever both of its ports are given.
enum class Transport : uint8_t { kPlain, kTls };

// Unless it is set, a node's bus port is this far above its clients' port.
inline constexpr int kBusPortOffset = 10000;

struct NodeAddress {
  int& port_of(Transport transport) { return transport == Transport::kTls ? tls_port : port; }
  int port_of(Transport transport) const { return transport == Transport::kTls ? tls_port : port; }

  std::string ip;  // Empty if unknown. A node learns its own from the first one that reaches it.
  int port = 0;
  int tls_port = 0;
  int bus_port = 0;
  bool operator==(const NodeAddress&) const = default;
};

enum class Role : uint8_t { kUnknown, kPrimary, kReplica };

// Redis calls a suspected node PFAIL, or `fail?`. It has failed once most primaries suspect it.
enum class Health : uint8_t { kWell, kSuspected, kFailed };

struct BusLink;

// What the protocol remembers of its dealings with another node. None of it outlasts a restart.
struct Contact {
  Ms known_since = 0;
  BusLink* link_to = nullptr;       // The one that we dialled.
  BusLink* link_from = nullptr;     // The one that it dialled.
  bool must_meet = false;           // It may not know us, so it gets MEET in place of PING.
  std::optional<Ms> awaited_since;  // Of the oldest ping, or attempt to connect, that it has not answered.
  std::optional<Ms> answered_at;    // To us, or by gossip to another node.
  Ms heard_at = 0;                  // By any message.
  Ms failed_at = 0;
  std::map<NodeId, Ms> suspected_by;  // The primaries that have reported it, and when they last did.
  std::optional<Ms> voted_at;         // When we last voted for one of its replicas.
  std::optional<Ms> orphaned_at;      // Since when it has had no working replica.
};

struct Node {
  bool is_primary() const { return role == Role::kPrimary; }
  bool is_replica() const { return role == Role::kReplica; }
  bool has_failed() const { return health == Health::kFailed; }
  // Only primaries with slots count towards a majority.
  bool is_voter() const { return is_primary() && slot_count > 0; }
  // For the log.
  std::string name() const { return human_name.empty() ? id : id + " (" + human_name + ")"; }

  NodeId id;
  std::string shard_id;
  NodeAddress address;
  std::string hostname;
  std::string human_name;
  Health health = Health::kWell;
  Epoch config_epoch = 0;  // Of its claim to its slots.
  int64_t replication_offset = 0;
  bool never_fails_over = false;
  bool in_handshake = false;  // It has not answered yet, and `id` is a stand-in.
  bool lost_address = false;  // Another node answered at its address.
  Contact contact;

  // Only Topology changes these, since each has a counterpart elsewhere.
  Role role = Role::kUnknown;
  Node* primary = nullptr;  // Null for a primary, and for a replica whose primary we do not know.
  std::vector<Node*> replicas;
  SlotSet slots;
  int slot_count = 0;
  SlotSet disowned;               // Those of `slots` that it no longer claims, and nobody else has yet.
  bool expects_replicas = false;  // If it has no working one, a spare replica may come to it.
};

// What other nodes send is shown to clients and written to nodes.conf, so it must be fit for both.
bool is_valid_id(std::string_view text);
bool is_valid_ip(std::string_view text);
bool is_valid_hostname(std::string_view text);
bool is_valid_human_name(std::string_view text);

inline constexpr size_t kLongestIp = 45;
inline constexpr size_t kLongestName = 255;

}  // namespace rk::cluster
