// DEBUG's ways to disturb the bus, for tests.

#include "redkite/engine/debug_actions.hpp"

#include "features/cluster/commands/commands.hpp"

namespace rk::cluster {
namespace {

Status drop_messages(Call& call) {
  constexpr int64_t kEveryType = -2;
  const int64_t type = RK_TRY(parse_integer(call.arg(2)));
  auto& dropped = participant_of(call).dropped_types;
  for (size_t i = 0; i < dropped.size(); ++i) dropped[i] = type == kEveryType || std::cmp_equal(i, type);
  return call.reply().ok();
}

Status kill_links(Call& call) {
  Args args(call.args_from(2));
  if (!args.take("KILL")) return err::kSyntax;
  const std::string direction = lowercase(args.next());
  if (direction != "to" && direction != "from" && direction != "all") return err::kSyntax;
  const Node* const chosen = args.take("ALL") ? nullptr : RK_TRY(parse_member(call, args.next()));

  Participant& participant = participant_of(call);
  for (auto& [id, node] : participant.topology.nodes()) {
    if (chosen != nullptr && chosen != &node) continue;
    if (direction != "from") participant.links.close(node.contact.link_to);
    if (direction != "to") participant.links.close(node.contact.link_from);
  }
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"drop-cluster-packet-filter", in_cluster<drop_messages>, exactly(3), 0, {},
     "type", "Ignores bus messages of this type. -1 means none, and -2 all."},
    {"clusterlink", in_cluster<kill_links>, exactly(5), 0, {},
     "KILL <TO | FROM | ALL> <node-id | ALL>", "Closes links of the cluster bus."},
};
// clang-format on

}  // namespace

void add_debug_actions(Engine& engine) { engine.feature<DebugActions>().add(kCommands); }

}  // namespace rk::cluster
