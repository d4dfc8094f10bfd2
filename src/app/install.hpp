#pragma once

namespace rk {

class Engine;

// Gives an engine every command and feature. It touches no file or socket: that waits for Hooks::start.
void install_everything(Engine& engine);

}  // namespace rk
