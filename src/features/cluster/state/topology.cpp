#include "features/cluster/state/topology.hpp"

#include <algorithm>

#include "redkite/base/check.hpp"

namespace rk::cluster {
namespace {

bool has_replicas(const Topology::Nodes::value_type& entry) { return !entry.second.replicas.empty(); }

}  // namespace

Topology::Topology(const NodeId& my_id) : myself_(&add(my_id)) { make_primary(*myself_); }

Node* Topology::find(std::string_view id) {
  const auto found = nodes_.find(id);
  return found == nodes_.end() ? nullptr : &found->second;
}

int Topology::assigned_slot_count() const {
  int count = 0;
  for (const auto& [id, node] : nodes_) count += node.slot_count;
  return count;
}

int Topology::voter_count() const {
  int count = 0;
  for (const auto& [id, node] : nodes_) count += node.is_voter() ? 1 : 0;
  return count;
}

Node* Topology::claimant(int slot) const {
  Node* const owner = owners_[slot];
  return owner != nullptr && owner->disowned.contains(slot) ? nullptr : owner;
}

Node& Topology::add(const NodeId& id) {
  const auto [place, is_new] = nodes_.try_emplace(id);
  RK_CHECK(is_new);
  place->second.id = id;
  place->second.shard_id = id;  // Until we hear the real one.
  ++version_;
  return place->second;
}

void Topology::remove(Node& node) {
  RK_CHECK(&node != myself_);
  move_slots(node, nullptr);
  const auto involves_it = [&](const auto& open) { return open.second == &node; };
  std::erase_if(migrating_, involves_it);
  std::erase_if(importing_, involves_it);
  for (Node* replica : node.replicas) replica->primary = nullptr;
  set_role(node, Role::kUnknown, nullptr);
  nodes_.erase(nodes_.find(node.id));
  ++version_;
}

void Topology::rename(Node& node, const NodeId& id) {
  auto held = nodes_.extract(node.id);
  held.key() = id;
  node.id = id;
  const bool is_new = nodes_.insert(std::move(held)).inserted;
  RK_CHECK(is_new);
  ++version_;
}

void Topology::make_primary(Node& node) { set_role(node, Role::kPrimary, nullptr); }

void Topology::make_replica(Node& node, Node* primary) {
  RK_CHECK(primary != &node);
  set_role(node, Role::kReplica, primary);
}

void Topology::set_role(Node& node, Role role, Node* primary) {
  if (node.role == role && node.primary == primary) return;
  if (Node* const previous = node.primary) {
    std::erase(previous->replicas, &node);
    previous->expects_replicas = !previous->replicas.empty();
  }
  if (primary != nullptr) {
    primary->replicas.push_back(&node);
    primary->expects_replicas = true;
    node.shard_id = primary->shard_id;
  }
  node.expects_replicas = role == Role::kPrimary && (node.is_replica() || !node.replicas.empty());
  node.role = role;
  node.primary = primary;
  ++version_;
}

void Topology::set_shard(Node& node, const std::string& shard_id) {
  if (!update(node.shard_id, shard_id)) return;
  for (Node* replica : node.replicas) replica->shard_id = shard_id;
}

void Topology::assign(int slot, Node* owner) {
  Node* const previous = owners_[slot];
  if (previous == owner) return;
  if (previous != nullptr) {
    previous->slots.remove(slot);
    previous->disowned.remove(slot);
    --previous->slot_count;
  }
  if (owner != nullptr) {
    owner->slots.add(slot);
    ++owner->slot_count;
    // A newcomer to a cluster that has replicas should have some too.
    if (owner->slot_count == 1 && std::ranges::any_of(nodes_, has_replicas)) owner->expects_replicas = true;
  }
  owners_[slot] = owner;
  ++version_;
}

void Topology::move_slots(Node& from, Node* to) {
  if (from.slot_count == 0) return;
  for (const int slot : from.slots.list()) assign(slot, to);
}

void Topology::set_open(std::map<int, Node*>& open, int slot, Node* other) {
  if (other == nullptr) {
    open.erase(slot);
  } else {
    open[slot] = other;
  }
  ++version_;
}

void Topology::close_all_slots() {
  migrating_.clear();
  importing_.clear();
  ++version_;
}

}  // namespace rk::cluster
