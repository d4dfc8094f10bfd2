#pragma once

namespace rk {

class Engine;

using Install = void(Engine&);

// Gives an engine every type, command and feature, and then an extra one, such as a test's. It touches no
// file or socket: that waits for Hooks::start.
void install_everything(Engine& engine, Install* extra = nullptr);

// Only the first part of that, which reaches no path, socket or script whatever it is sent.
void install_data_commands(Engine& engine);

}  // namespace rk
