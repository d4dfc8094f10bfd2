#pragma once

namespace rk {

class Engine;

// The commands on data, and those that every client needs: connecting, databases and transactions.
void install_commands(Engine& engine);

}  // namespace rk
