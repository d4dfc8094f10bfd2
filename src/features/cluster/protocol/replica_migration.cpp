#include "features/cluster/protocol/replica_migration.hpp"

#include <algorithm>

namespace rk::cluster {
namespace {

// After a failover, the other replicas of the shard need a moment to follow the winner.
constexpr Ms kOrphanedForMs = 5000;

int64_t count_working_replicas(const Node& primary) {
  return std::ranges::count_if(primary.replicas, [](const Node* replica) { return !replica->has_failed(); });
}

}  // namespace

Node* ReplicaMigration::choose_primary() {
  if (!myself().is_replica()) return nullptr;
  Node* const orphan = watch_orphans();
  return orphan != nullptr && topology.is_up && *settings.allow_replica_migration && is_the_spare() ? orphan
                                                                                                    : nullptr;
}

// Gives the first that has waited long enough.
Node* ReplicaMigration::watch_orphans() {
  Node* first = nullptr;
  for (auto& [id, node] : topology.nodes()) {
    std::optional<Ms>& orphaned_at = node.contact.orphaned_at;
    if (!node.is_voter() || node.has_failed() || !node.expects_replicas || count_working_replicas(node) > 0) {
      orphaned_at.reset();
    } else if (!orphaned_at) {
      orphaned_at = now();
    } else if (first == nullptr && since(*orphaned_at) > kOrphanedForMs) {
      first = &node;
    }
  }
  return first;
}

// The spare is the replica with the lowest ID, of those whose primaries have the most.
bool ReplicaMigration::is_the_spare() const {
  const Node* spare = nullptr;
  int64_t most = std::max<int64_t>(*settings.migration_barrier, 1);
  for (const auto& [id, node] : topology.nodes()) {
    if (node.primary == nullptr || node.has_failed() || node.primary->has_failed()) continue;
    if (const int64_t count = count_working_replicas(*node.primary); count > most) {
      most = count;
      spare = &node;
    }
  }
  return spare == &myself();
}

}  // namespace rk::cluster
