#include "features/cluster/routing/lost_keys.hpp"

#include "redkite/base/log.hpp"

namespace rk::cluster {

LostKeys::LostKeys(Engine& engine)
    : engine_(engine),
      topology_(topology_of(engine)),
      chore_(engine.upkeep().chores(), Chore::Priority::kUrgent, [this] { return delete_some(); }),
      on_loss_(topology_.signals.slots_lost,
               [this](const SlotSet& slots) {
                 for (const int slot : slots.list()) add(slot);
               }),
      on_change_(topology_.signals.changed, [this] { follow_topology(); }),
      on_start_(engine.feature<Durability>().started, [this] { add_slots_of_others(); }) {}

void LostKeys::add(int slot) {
  if (engine_.keyspace.key_count_in_slot(slot) == 0) return;
  lost_slots_.insert(slot);
  chore_.wake();
}

// Such keys are left by a server that stopped before it had deleted them, or are from another node's file.
void LostKeys::add_slots_of_others() {
  const Node& myself = topology_.myself();
  if (!myself.is_primary()) return;
  size_t key_count = 0;
  for (int slot = 0; slot < kHashSlotCount; ++slot) {
    const Node* owner = topology_.owner(slot);
    if (owner == nullptr || owner == &myself || topology_.importing_from(slot) != nullptr) continue;
    key_count += engine_.keyspace.key_count_in_slot(slot);
    add(slot);
  }
  if (key_count > 0) log::warning("Deleting {} loaded keys, since other nodes own their slots", key_count);
}

void LostKeys::follow_topology() {
  // A replica's keys are for its primary to delete.
  if (!topology_.myself().is_primary()) lost_slots_.clear();
  for (auto next = lost_slots_.begin(); next != lost_slots_.end();) {
    const HashSlot slot = *next++;
    if (topology_.owner(slot) != &topology_.myself() && topology_.importing_from(slot) == nullptr) continue;
    // The slot is coming back, and its old keys must not mix with the new ones.
    while (lost_slots_.contains(slot)) delete_some_of(slot);
  }
}

bool LostKeys::delete_some() {
  if (lost_slots_.empty() || engine_.upkeep().suspended()) return false;
  delete_some_of(*lost_slots_.begin());
  return !lost_slots_.empty();
}

void LostKeys::delete_some_of(HashSlot slot) {
  constexpr size_t kKeysPerStep = 128;
  Keyspace& keyspace = engine_.keyspace;
  std::vector<std::string> keys;
  keyspace.for_some_in_slot(slot, kKeysPerStep,
                            [&keys](const Entry& entry) { keys.emplace_back(entry.key()); });
  for (const std::string& key : keys) {
    // The key lives on elsewhere, so this is no keyspace event.
    Edit<AnyValue> value(keyspace.open(0, key), event::kNone);
    if (!value.exists()) continue;
    value.erase();
    if (engine_.journal.active()) engine_.journal.record(0, std::array<std::string_view, 2>{"UNLINK", key});
  }
  if (keyspace.key_count_in_slot(slot) == 0) lost_slots_.erase(slot);
}

}  // namespace rk::cluster
