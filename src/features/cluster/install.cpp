#include "features/cluster/routing/install.hpp"

#include "features/cluster/commands/commands.hpp"

namespace rk::cluster {
namespace {

// clang-format off
constexpr Command kCommands[] = {
    {"cluster", nullptr, min_words(2), 0, {}, "", "Shows and changes the cluster of which this server is a node."},
    {"cluster|help", in_cluster<help>, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

void install(Engine& engine) {
  engine.commands.add(Group::kCluster, kCommands);
  add_report_commands(engine.commands);
  add_ownership_commands(engine.commands);
  add_node_commands(engine.commands);
  add_debug_actions(engine);
  if (engine.config.in_cluster()) engine.feature<Bus>();
  install_routing(engine);
}

}  // namespace
}  // namespace rk::cluster

namespace rk {

void install_cluster(Engine& engine) { cluster::install(engine); }

}  // namespace rk
