// The subcommands that hand out slots, and the steps by which one moves to another node.

#include "features/cluster/commands/commands.hpp"

namespace rk::cluster {
namespace {

using Ranges = std::vector<SlotRange>;

Result<Ranges> parse_single_slots(const Call& call) {
  Ranges ranges;
  for (const std::string_view word : call.args_from(2)) {
    const int slot = RK_TRY(parse_slot_number(word));
    ranges.push_back({slot, slot});
  }
  return ranges;
}

Result<Ranges> parse_slot_ranges(const Call& call) {
  if (call.arg_count() % 2 != 0) return wrong_arity(call.command());
  Ranges ranges;
  for (Args args(call.args_from(2)); args.more();) {
    const int first = RK_TRY(parse_slot_number(args.next()));
    const int last = RK_TRY(parse_slot_number(args.next()));
    if (first > last) return fail("ERR start slot number {} is greater than end slot number {}", first, last);
    ranges.push_back({first, last});
  }
  return ranges;
}

// Gives free slots to `owner`, or frees owned ones if that is null.
Status reassign(Call& call, const Ranges& ranges, Node* owner) {
  static constexpr Error kOnReplica{"ERR A replica cannot own slots"};
  Topology& topology = topology_of(call.engine());
  SlotSet slots;
  for (const auto [first, last] : ranges) {
    for (int slot = first; slot <= last; ++slot) {
      const bool is_free = topology.owner(slot) == nullptr;
      if (owner != nullptr && !is_free) return fail("ERR Slot {} is already busy", slot);
      if (owner == nullptr && is_free) return fail("ERR Slot {} is already unassigned", slot);
      if (slots.contains(slot)) return fail("ERR Slot {} specified multiple times", slot);
      slots.add(slot);
    }
  }
  if (owner != nullptr && owner->is_replica()) return kOnReplica;
  for (const int slot : slots.list()) {
    topology.set_importing(slot, nullptr);
    topology.assign(slot, owner);
  }
  if (owner != nullptr) participant_of(call).announce_soon();
  return call.reply().ok();
}

template <Result<Ranges> (*kParse)(const Call&)>
Status add_slots(Call& call) {
  const Ranges ranges = RK_TRY(kParse(call));
  return reassign(call, ranges, &topology_of(call.engine()).myself());
}

template <Result<Ranges> (*kParse)(const Call&)>
Status delete_slots(Call& call) {
  const Ranges ranges = RK_TRY(kParse(call));
  return reassign(call, ranges, nullptr);
}

Status flush_slots(Call& call) {
  static constexpr Error kHasKeys{"ERR DB must be empty to perform CLUSTER FLUSHSLOTS."};
  if (call.keyspace().key_count(0) > 0) return kHasKeys;
  Topology& topology = topology_of(call.engine());
  topology.move_slots(topology.myself(), nullptr);
  return call.reply().ok();
}

constexpr Error kTargetIsReplica{"ERR Target node is not a master"};

Result<Node*> parse_other_end(const Call& call, std::string_view id) {
  Node* const node = find_member(call, id);
  if (node == nullptr) return fail("ERR I don't know about node {}", id.substr(0, kLongestEchoedWord));
  if (node->is_replica()) return kTargetIsReplica;
  return node;
}

Status start_migrating(const Call& call, int slot, std::string_view target) {
  Topology& topology = topology_of(call.engine());
  if (topology.owner(slot) != &topology.myself()) return fail("ERR I'm not the owner of hash slot {}", slot);
  topology.set_migrating(slot, RK_TRY(parse_other_end(call, target)));
  return kOk;
}

Status start_importing(const Call& call, int slot, std::string_view source) {
  Topology& topology = topology_of(call.engine());
  if (topology.owner(slot) == &topology.myself())
    return fail("ERR I'm already the owner of hash slot {}", slot);
  topology.set_importing(slot, RK_TRY(parse_other_end(call, source)));
  topology.set_migrating(slot, nullptr);
  return kOk;
}

Status finish_move(const Call& call, int slot, std::string_view new_owner) {
  Participant& participant = participant_of(call);
  Topology& topology = participant.topology;
  Node& myself = topology.myself();
  Node* const owner = RK_TRY(parse_member(call, new_owner));
  if (owner->is_replica()) return kTargetIsReplica;
  const bool gives_away = topology.owner(slot) == &myself && owner != &myself;
  const bool has_keys = call.keyspace().key_count_in_slot(slot) > 0;
  if (gives_away && has_keys)
    return fail(
        "ERR Can't assign hashslot {} to a different node while I still hold keys for this hash slot.", slot);

  if (!has_keys) topology.set_migrating(slot, nullptr);
  topology.assign(slot, owner);
  if (gives_away && myself.slot_count == 0 && *participant.settings.allow_replica_migration)
    participant.claims.become_replica_of(*owner);
  if (owner == &myself && topology.importing_from(slot) != nullptr) {
    topology.set_importing(slot, nullptr);
    participant.claims.outbid_everyone();
    participant.announce_soon();
  }
  return kOk;
}

Status set_slot(Call& call) {
  static constexpr Error kOnReplica{"ERR Please use SETSLOT only with masters."};
  static constexpr Error kBadAction{
      "ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP"};
  Topology& topology = topology_of(call.engine());
  if (topology.myself().is_replica()) return kOnReplica;
  const int slot = RK_TRY(parse_slot_number(call.arg(2)));
  Args args(call.args_from(3));
  const bool names_node = args.remaining() == 2;
  if (names_node && args.take("MIGRATING")) {
    RK_TRY(start_migrating(call, slot, args.next()));
  } else if (names_node && args.take("IMPORTING")) {
    RK_TRY(start_importing(call, slot, args.next()));
  } else if (names_node && args.take("NODE")) {
    RK_TRY(finish_move(call, slot, args.next()));
  } else if (args.remaining() == 1 && args.take("STABLE")) {
    topology.set_migrating(slot, nullptr);
    topology.set_importing(slot, nullptr);
  } else {
    return kBadAction;
  }
  return call.reply().ok();
}

Status refuse_migration(Call& /*call*/) {
  static constexpr Error kLacking{
      "ERR redkite does not have atomic slot migration. Move slots with redis-cli --cluster reshard"};
  return kLacking;
}

// clang-format off
constexpr Command kCommands[] = {
    {"cluster|addslots", changing<add_slots<parse_single_slots>>, min_words(3), kChangesCluster, {},
     "slot [slot ...]", "Makes this node the owner of slots that have none."},
    {"cluster|addslotsrange", changing<add_slots<parse_slot_ranges>>, min_words(4), kChangesCluster, {},
     "start-slot end-slot [start-slot end-slot ...]", "Makes this node the owner of ranges of slots that have none."},
    {"cluster|delslots", changing<delete_slots<parse_single_slots>>, min_words(3), kChangesCluster, {},
     "slot [slot ...]", "Makes this node forget who owns some slots."},
    {"cluster|delslotsrange", changing<delete_slots<parse_slot_ranges>>, min_words(4), kChangesCluster, {},
     "start-slot end-slot [start-slot end-slot ...]", "Makes this node forget who owns ranges of slots."},
    {"cluster|flushslots", changing<flush_slots>, exactly(2), kChangesCluster, {},
     "", "Gives up all slots of a node that has no keys."},
    {"cluster|setslot", changing<set_slot>, min_words(4), kChangesCluster, {},
     "slot <IMPORTING node-id | MIGRATING node-id | NODE node-id | STABLE>", "Starts, finishes or drops a slot's move."},
    {"cluster|migration", in_cluster<refuse_migration>, min_words(4), kChangesCluster, {},
     "action argument [argument ...]", "Answers that redkite does not have atomic slot migration."},
};
// clang-format on

}  // namespace

void add_ownership_commands(CommandTable& table) { table.add(Group::kCluster, kCommands); }

}  // namespace rk::cluster
