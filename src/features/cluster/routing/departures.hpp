// What a node holds for a slot besides its keys: blocked clients, subscribers of shard channels, places in
// locks' lines, KEEPALIVE renewals and cache tickets. None of these can travel, so when the slot leaves, each
// is ended in a way that makes its client look for the new owner.
#pragma once

#include "features/cluster/bus/bus.hpp"
#include "features/cluster/routing/router.hpp"

namespace rk::cluster {

class Departures {
 public:
  explicit Departures(Engine& engine);

  // This node's shard neither owns nor imports these slots any more.
  Signal<void(const SlotSet&)> slots_left;

 private:
  void follow_topology();
  void redirect_blocked_clients();
  void end_subscriptions(const SlotSet& slots);
  void void_tickets(const SlotSet& slots);
  void renew_leaving_locks(const Call& call);

  Engine& engine_;
  Topology& topology_;
  const Router& router_;
  // As they were at the last change.
  SlotSet held_;  // Owned by this node's shard, or being imported.
  SlotSet migrating_;
  Subscription<&Topology::Signals::changed> on_change_;
  Subscription<&Hooks::before_run> on_run_;
  Subscription<&Bus::before_pause> on_pause_;
  Subscription<&Bus::before_stepping_down> on_stepping_down_;
};

}  // namespace rk::cluster
