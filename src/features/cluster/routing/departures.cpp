#include "features/cluster/routing/departures.hpp"

#include "features/cache/tickets.hpp"
#include "features/locks/locks.hpp"
#include "features/pubsub/broker.hpp"
#include "redkite/engine/session.hpp"

namespace rk::cluster {
namespace {

SlotSet with_open_slots(SlotSet slots, const std::map<int, Node*>& open) {
  for (const auto& [slot, other_side] : open) slots.add(slot);
  return slots;
}

}  // namespace

Departures::Departures(Engine& engine)
    : engine_(engine),
      topology_(topology_of(engine)),
      router_(engine.feature<Router>()),
      held_(topology_.my_primary().slots),
      on_change_(topology_.signals.changed, [this] { follow_topology(); }),
      on_run_(
          engine.hooks.before_run, [this](const Call& call) { renew_leaving_locks(call); },
          Initially::kStopped),
      on_pause_(engine.feature<Bus>().before_pause,
                [this] { engine_.feature<Locks>().watchdogs().renew_all_to_the_end(); }),
      // Replication would end their waits with an error that names no other node.
      on_stepping_down_(engine.feature<Bus>().before_stepping_down, [this] { redirect_blocked_clients(); }) {}

void Departures::follow_topology() {
  const SlotSet held = with_open_slots(topology_.my_primary().slots, topology_.importing());
  const SlotSet migrating = with_open_slots({}, topology_.migrating());
  const SlotSet left = held_.without(held);
  // While a slot is open, a missing key is deleted on the target, where this node does not see it.
  const SlotSet opened_or_closed = migrating.without(migrating_).with(migrating_.without(migrating));
  held_ = held;
  migrating_ = migrating;
  on_run_.listen(!topology_.migrating().empty());

  void_tickets(left.with(opened_or_closed));
  if (!left.empty()) {
    end_subscriptions(left);
    slots_left(left);
  }
  engine_.waiters().defer([this] {
    redirect_blocked_clients();
    engine_.feature<Locks>().end_redirected_places();
  });
}

void Departures::redirect_blocked_clients() {
  Waiters& waiters = engine_.waiters();
  for (Session* session : waiters.sessions()) {
    if (const Status stays = router_.check_blocked(*session); !stays.ok())
      waiters.interrupt(*session, stays.error());
  }
}

void Departures::end_subscriptions(const SlotSet& slots) {
  constexpr Topic kTopic = Topic::kShardChannel;
  auto& broker = engine_.feature<Broker>();
  std::vector<std::pair<std::string, std::vector<Session*>>> leaving;
  for (const auto& named : broker.subscribers(kTopic)) {
    if (slots.contains(hash_slot_of(named.first))) leaving.emplace_back(named);
  }
  for (const auto& [channel, sessions] : leaving) {
    for (Session* session : sessions) {
      broker.unsubscribe(*session, kTopic, channel);
      Buffer message;
      RespWriter writer(message, session->reply().speaks_resp3());
      writer.push(3);
      writer.bulk("sunsubscribe");
      writer.field(channel, Broker::count_of(*session, kTopic));
      session->deliver(message.view());
    }
  }
}

// That also wakes those who wait for the tickets' holders, and they are then redirected.
void Departures::void_tickets(const SlotSet& slots) {
  if (slots.empty()) return;
  engine_.feature<Tickets>().void_keys_if(
      kAllDatabases, [&slots](std::string_view key) { return slots.contains(hash_slot_of(key)); });
}

// Nobody would renew them on the target, and their holders would not know.
void Departures::renew_leaving_locks(const Call& call) {
  if (call.command().extras.routing != Routing::kMovesKeys) return;
  call.command().for_each_key(call.argv(), [&](size_t index, uint16_t /*use*/) {
    engine_.feature<Locks>().watchdogs().renew_to_the_end(call.db(), call.arg(index));
  });
}

}  // namespace rk::cluster
