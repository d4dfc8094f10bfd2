#include "features/cluster/routing/install.hpp"

#include "features/cluster/routing/departures.hpp"
#include "features/cluster/routing/lost_keys.hpp"
#include "features/cluster/routing/shared_fence.hpp"
#include "features/cluster/routing/slot_meter.hpp"

namespace rk::cluster {

void install_routing(Engine& engine) {
  add_client_mode_commands(engine.commands);
  add_slot_key_commands(engine.commands);
  add_slot_stats_command(engine.commands);
  if (!engine.config.in_cluster()) return;
  engine.feature<Router>();
  engine.feature<LostKeys>();
  engine.feature<Departures>();
  engine.feature<SlotMeter>();
  engine.feature<SharedFence>();
}

}  // namespace rk::cluster
