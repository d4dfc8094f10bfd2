// What nodes say to each other on the cluster bus. codec.hpp turns it into Redis's bytes and back.
#pragma once

#include <array>
#include <variant>

#include "features/cluster/state/node.hpp"

namespace rk::cluster {

// A message may also have a type that is not listed here. We ignore those, and other modules' messages.
enum class MessageType : uint16_t {
  kPing,
  kPong,
  kMeet,  // A ping that asks a stranger to take us into its cluster.
  kFail,
  kPublish,
  kVoteRequest,
  kVote,
  kUpdate,
  kPauseRequest,  // From a replica to its primary, at the start of a manual failover.
  kModule,
  kPublishToShard,
};

// As CLUSTER INFO calls them.
inline constexpr std::array<std::string_view, 11> kMessageTypeNames = {
    "ping",     "pong",   "meet",    "fail",   "publish",     "auth-req",
    "auth-ack", "update", "mfstart", "module", "publishshard"};

// Every message starts with what its sender says of itself.
struct Header {
  NodeId sender;
  NodeId primary;       // Empty if the sender is one.
  NodeAddress address;  // Its `ip` is empty, unless the sender announces one.
  Epoch current_epoch = 0;
  Epoch config_epoch = 0;  // A replica gives its primary's epoch and slots.
  SlotSet slots;
  int64_t replication_offset = 0;
  bool never_fails_over = false;
  bool cluster_is_up = false;
  bool writes_paused = false;  // For a manual failover, so `replication_offset` is final.
  bool is_manual = false;      // Of a vote request: the primary need not have failed.
};

// What the sender knows of a third node.
struct Rumour {
  NodeId id;
  NodeAddress address;
  Role role = Role::kUnknown;
  Health health = Health::kWell;
  bool lost_address = false;
  uint32_t answered_unix_seconds = 0;
};

struct ForgottenNode {
  NodeId id;
  uint64_t seconds_left = 0;
};

// The body of PING, PONG and MEET. All but the rumours travel as extensions, which Redis leaves out, and with
// them the shard's ID, until it knows that we understand them.
struct Heartbeat {
  std::vector<Rumour> rumours;
  std::string shard_id;
  std::string hostname;
  std::string human_name;
  std::vector<ForgottenNode> forgotten;
};

struct Failure {
  NodeId id;
};

// These are views, of a command's arguments or of the bytes that were decoded.
struct Publication {
  std::string_view channel;
  std::string_view text;
};

// Corrects a node that claims slots with an older epoch than their owner's.
struct Update {
  NodeId owner;
  Epoch config_epoch = 0;
  SlotSet slots;
};

// The only module message that we send or read: how far the sender's counter of fencing tokens has come.
struct FenceReading {
  int64_t value = 0;
};

using Body = std::variant<std::monostate, Heartbeat, Failure, Publication, Update, FenceReading>;

struct Message {
  MessageType type = MessageType::kPing;
  Header header;
  Body body;
};

}  // namespace rk::cluster
