#pragma once

namespace rk {

class Engine;

// The commands that operate and observe the server: CONFIG, CLIENT, COMMAND, INFO, SLOWLOG and their like.
// Install it before any feature that adds a subcommand of CLIENT.
void install_admin(Engine& engine);

}  // namespace rk
