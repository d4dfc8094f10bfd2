// What this server believes about its cluster: the nodes, their roles, and who owns each slot. The protocol
// and the CLUSTER commands change it, and routing reads it. A Node lives until it is removed, so keep a
// pointer to one no longer than a command.
#pragma once

#include <map>

#include "features/cluster/state/node.hpp"
#include "redkite/base/signal.hpp"

namespace rk::cluster {

class Topology {
 public:
  using Nodes = std::map<NodeId, Node, std::less<>>;

  // Raised once a message, tick or CLUSTER command has been dealt with, when the topology is whole again.
  struct Signals {
    // This node is still a primary, but others have taken these slots from it. Their keys must go.
    Signal<void(const SlotSet&)> slots_lost;
    // After that, and after any other change of owners, roles, open slots or `is_up`.
    Signal<void()> changed;
  };

  // A cluster of one primary without slots.
  explicit Topology(const NodeId& my_id);

  Node& myself() const { return *myself_; }
  // This node, or the primary that it follows.
  Node& my_primary() const { return myself_->primary != nullptr ? *myself_->primary : *myself_; }
  Nodes& nodes() { return nodes_; }
  const Nodes& nodes() const { return nodes_; }
  Node* find(std::string_view id);

  // Null if nobody serves it.
  Node* owner(int slot) const { return owners_[slot]; }
  // A slot is open while its keys move. These are null for any other.
  Node* migrating_to(int slot) const { return find_open(migrating_, slot); }
  Node* importing_from(int slot) const { return find_open(importing_, slot); }
  const std::map<int, Node*>& migrating() const { return migrating_; }
  const std::map<int, Node*>& importing() const { return importing_; }
  // The slot's owner, unless that has stopped claiming it.
  Node* claimant(int slot) const;
  int assigned_slot_count() const;
  int voter_count() const;
  int majority() const { return voter_count() / 2 + 1; }

  Node& add(const NodeId& id);
  // Its slots are left without an owner, and its replicas without a primary.
  void remove(Node& node);
  void rename(Node& node, const NodeId& id);
  void make_primary(Node& node);
  // `primary` is null if we do not know it. Neither of these two moves any slots.
  void make_replica(Node& node, Node* primary);

  // The node's replicas go with it.
  void set_shard(Node& node, const std::string& shard_id);

  // Null takes the slot from its owner.
  void assign(int slot, Node* owner);
  void move_slots(Node& from, Node* to);
  // Null closes that side of the slot.
  void set_migrating(int slot, Node* target) { set_open(migrating_, slot, target); }
  void set_importing(int slot, Node* source) { set_open(importing_, slot, source); }
  void close_all_slots();

  // Changes any other field that nodes.conf keeps, of a node or of this. Returns whether it was different.
  template <class T>
  bool update(T& field, const std::type_identity_t<T>& value) {
    if (field == value) return false;
    field = value;
    ++version_;
    return true;
  }

  void raise_current_epoch(Epoch epoch) { update(current_epoch, std::max(current_epoch, epoch)); }

  // Rises with each of the changes above.
  uint64_t version() const { return version_; }

  bool is_up = false;  // CLUSTER INFO's `cluster_state:ok`.
  Epoch current_epoch = 0;
  Epoch last_vote_epoch = 0;
  Signals signals;

 private:
  static Node* find_open(const std::map<int, Node*>& open, int slot) {
    if (open.empty()) return nullptr;
    const auto found = open.find(slot);
    return found == open.end() ? nullptr : found->second;
  }
  void set_open(std::map<int, Node*>& open, int slot, Node* other);
  void set_role(Node& node, Role role, Node* primary);

  Nodes nodes_;
  std::vector<Node*> owners_ = std::vector<Node*>(kHashSlotCount);
  std::map<int, Node*> migrating_;
  std::map<int, Node*> importing_;
  uint64_t version_ = 0;
  Node* myself_;
};

}  // namespace rk::cluster
