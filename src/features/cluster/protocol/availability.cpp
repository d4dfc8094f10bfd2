#include "features/cluster/protocol/availability.hpp"

#include <algorithm>

#include "redkite/base/log.hpp"

namespace rk::cluster {
namespace {

constexpr Ms kWaitAfterRestartMs = 2000;
constexpr Ms kLeastWaitAfterPartitionMs = 500;
constexpr Ms kLongestWaitAfterPartitionMs = 5000;

}  // namespace

void Availability::wait_for_news() { primary_waits_until_ = now() + kWaitAfterRestartMs; }

bool Availability::judge() {
  int served_slots = 0;
  int voters = 0;
  int reachable_voters = 0;
  for (const auto& [id, node] : topology.nodes()) {
    if (!node.has_failed()) served_slots += node.slot_count;
    if (node.is_voter()) ++voters;
    if (node.is_voter() && node.health == Health::kWell) ++reachable_voters;
  }
  const bool is_covered = served_slots == kHashSlotCount || !*settings.require_full_coverage;
  const bool has_majority = reachable_voters > voters / 2;
  if (voters > 0 && !has_majority)
    primary_waits_until_ =
        now() + std::clamp(node_timeout(), kLeastWaitAfterPartitionMs, kLongestWaitAfterPartitionMs);
  if (primary_waits_until_ <= now() || !myself().is_primary() || topology.nodes().size() == 1)
    primary_waits_until_.reset();

  const bool is_up = is_covered && has_majority && !primary_waits_until_;
  if (is_up == topology.is_up) return false;
  topology.is_up = is_up;
  if (is_up) {
    log::notice("Cluster state changed: ok");
  } else {
    log::warning("Cluster state changed: fail, since {}",
                 has_majority ? "some slots have no working owner" : "most primaries are out of reach");
  }
  return true;
}

}  // namespace rk::cluster
