// One node's side of the cluster bus: it hands each event to the parts that care.
// docs/architecture/cluster.md explains the whole.
//
// An event changes only the topology, and queues messages, so it may come even in the middle of a long
// command. Whoever reports events must soon call `settle`, which tells the rest of the server, and then
// `flush`.
#pragma once

#include <bitset>

#include "features/cluster/protocol/availability.hpp"
#include "features/cluster/protocol/failure_detector.hpp"
#include "features/cluster/protocol/manual_failover.hpp"
#include "features/cluster/protocol/membership.hpp"
#include "features/cluster/protocol/replica_migration.hpp"
#include "features/cluster/protocol/voter.hpp"

namespace rk::cluster {

class Participant : public Context {
 public:
  static constexpr Ms kTickMs = 100;

  Participant(const Context& context, Network& network) : Context(context), links(context, network) {}

  // If the topology comes from a file.
  void resume();

  // Events.
  void tick();
  LinkId link_accepted(std::string peer_ip, std::string local_ip);
  void link_opened(LinkId id);
  void link_closed(LinkId id) { links.close(links.find(id)); }
  void receive(LinkId id, std::string_view bytes);
  void publish(MessageType type, const Publication& publication);

  // For commands. `reset` leaves a primary that has no slots and knows nobody.
  void announce_soon() { must_announce_ = true; }
  void reset();
  void take_new_identity();

  // Acts on what the topology now says: holds elections, follows a primary, and raises the signals.
  void settle();
  // Saves the topology if it has changed, and only then sends what is queued.
  void flush();
  bool save();

  Links links;
  Gossip gossip{*this, links};
  Membership membership{*this, links, gossip};
  FailureDetector failures{*this, links, gossip};
  Claims claims{*this, links};
  Election election{*this, links, gossip, claims};
  ManualFailover manual_failover{*this, links, gossip, election};

  Signal<void(int64_t reading)> fence_heard;

  // For tests: messages of these types are dropped as they arrive.
  std::bitset<kMessageTypeNames.size()> dropped_types;

 private:
  Status handle_input(LinkId id);
  void handle(BusLink& link, const Message& message);
  void hear(Node& sender, const BusLink& link, const Message& message);
  void hear_heartbeat(Node& sender, const BusLink& link, const Message& message);
  void apply_role();

  Voter voter_{*this, links, claims};
  ReplicaMigration migration_{*this};
  Availability availability_{*this};

  NodeId followed_;  // Our primary as of the last `settle`, or empty.
  bool must_announce_ = false;
  bool must_judge_ = true;
  uint64_t settled_version_ = 0;
  uint64_t saved_version_ = 0;
  std::optional<Ms> save_failed_at_;
};

}  // namespace rk::cluster
