#include "features/admin/install.hpp"

#include "features/admin/parts.hpp"

namespace rk {

void install_admin(Engine& engine) {
  install_module_commands(engine);
  install_client_commands(engine);
  install_command_commands(engine);
  install_config_commands(engine);
  install_debug(engine);
  install_hotkeys(engine);
  install_info(engine);
  install_latency(engine);
  install_memory_commands(engine);
  install_monitor(engine);
  install_pause(engine);
  install_process_commands(engine);
  install_slowlog(engine);
}

}  // namespace rk
