// The parts of install_persistence, one for each file of commands.
#pragma once

#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

void install_save_commands(Engine& engine);
void install_transfer_commands(Engine& engine);
void install_migrate(Engine& engine);
void install_wait_aof(Engine& engine);
void install_digest(Engine& engine);

// Call once every feature has added its commands.
void keep_functions_without_lua(Engine& engine);

}  // namespace rk
