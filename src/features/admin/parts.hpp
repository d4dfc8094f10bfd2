// The parts of install_admin, one for each file of commands.
#pragma once

#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

inline constexpr uint32_t kOperatorOnly = kAdmin | kNoScript | kAnyTime;

void install_module_commands(Engine& engine);
void install_client_commands(Engine& engine);
void install_command_commands(Engine& engine);
void install_config_commands(Engine& engine);
void install_debug(Engine& engine);
void install_hotkeys(Engine& engine);
void install_info(Engine& engine);
void install_latency(Engine& engine);
void install_memory_commands(Engine& engine);
void install_monitor(Engine& engine);
void install_pause(Engine& engine);
void install_process_commands(Engine& engine);
void install_slowlog(Engine& engine);

}  // namespace rk
