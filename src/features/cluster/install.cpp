#include "features/cluster/routing/install.hpp"

#include "features/cluster/cluster.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

void install_cluster(Engine& engine) {
  if (engine.config.in_cluster()) cluster::topology_of(engine);
  cluster::install_routing(engine);
}

}  // namespace rk
