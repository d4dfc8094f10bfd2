#include "features/persistence/install.hpp"

#include "features/persistence/lifecycle.hpp"
#include "features/persistence/parts.hpp"

namespace rk {

void install_persistence(Engine& engine) {
  engine.feature<Disk>();  // First, so that it outlives the helper threads.
  engine.feature<Lifecycle>();
  install_save_commands(engine);
  install_transfer_commands(engine);
  install_migrate(engine);
  install_wait_aof(engine);
  install_digest(engine);
}

}  // namespace rk
