// Deletes the keys of slots that other nodes have taken. There may be millions, so they go in slices. No
// command on keys reaches them meanwhile, since it is redirected.
#pragma once

#include <set>

#include "features/cluster/cluster.hpp"
#include "features/persistence/durability.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::cluster {

class LostKeys {
 public:
  explicit LostKeys(Engine& engine);

  // The slot's keys that are not waiting to be deleted.
  size_t count_kept(HashSlot slot) const {
    return lost_slots_.contains(slot) ? 0 : engine_.keyspace.key_count_in_slot(slot);
  }

 private:
  void add(int slot);
  void add_slots_of_others();
  void follow_topology();
  bool delete_some();
  void delete_some_of(HashSlot slot);

  Engine& engine_;
  Topology& topology_;
  std::set<HashSlot> lost_slots_;  // Those that still have keys.
  Chore chore_;
  Subscription<&Topology::Signals::slots_lost> on_loss_;
  Subscription<&Topology::Signals::changed> on_change_;
  Subscription<&Durability::started> on_start_;
};

}  // namespace rk::cluster
