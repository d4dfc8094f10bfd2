// One member of the cluster, as this server knows it.
#pragma once

#include <string>
#include <vector>

#include "features/cluster/state/slot_set.hpp"

namespace rk::cluster {

// Forty hexadecimal digits, chosen at random. A shard's ID has the same form.
using NodeId = std::string;
inline constexpr size_t kIdLength = 40;

// Orders the changes of a cluster: of two claims to a slot, the one with the higher epoch wins.
using Epoch = uint64_t;

struct NodeAddress {
  std::string ip;  // Empty if unknown. A node learns its own from the first one that reaches it.
  int port = 0;
  int tls_port = 0;
  int bus_port = 0;
  bool operator==(const NodeAddress&) const = default;
};

enum class Role : uint8_t { kUnknown, kPrimary, kReplica };

// Redis calls a suspected node PFAIL, or `fail?`. It has failed once most primaries suspect it.
enum class Health : uint8_t { kWell, kSuspected, kFailed };

struct Node {
  bool is_primary() const { return role == Role::kPrimary; }
  bool is_replica() const { return role == Role::kReplica; }
  bool has_failed() const { return health == Health::kFailed; }
  // Only primaries with slots count towards a majority.
  bool is_voter() const { return is_primary() && slot_count > 0; }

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

  // Only Topology changes these, since each has a counterpart elsewhere.
  Role role = Role::kUnknown;
  Node* primary = nullptr;  // Null for a primary, and for a replica whose primary we do not know.
  std::vector<Node*> replicas;
  SlotSet slots;
  int slot_count = 0;
};

}  // namespace rk::cluster
