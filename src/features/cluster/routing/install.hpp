#pragma once

namespace rk {
class CommandTable;
class Engine;
}  // namespace rk

namespace rk::cluster {

// After CLUSTER's own row has been added.
void install_routing(Engine& engine);

void add_slot_key_commands(CommandTable& table);
void add_slot_stats_command(CommandTable& table);

}  // namespace rk::cluster
