// CLUSTER's subcommands about the keys of a slot.

#include "features/cluster/routing/install.hpp"
#include "features/cluster/routing/lost_keys.hpp"

namespace rk::cluster {
namespace {

bool is_slot_number(int64_t number) { return number >= 0 && number < kHashSlotCount; }

size_t count_kept_keys(const Call& call, HashSlot slot) {
  return call.engine().feature<LostKeys>().count_kept(slot);
}

Status keyslot(Call& call) { return call.reply().value(hash_slot_of(call.arg(2))); }

Status countkeysinslot(Call& call) {
  static constexpr Error kInvalid{"ERR Invalid slot"};
  const int64_t slot = RK_TRY(parse_integer(call.arg(2)));
  if (!is_slot_number(slot)) return kInvalid;
  return call.reply().value(count_kept_keys(call, slot));
}

Status getkeysinslot(Call& call) {
  static constexpr Error kInvalid{"ERR Invalid slot or number of keys"};
  const int64_t slot = RK_TRY(parse_integer(call.arg(2)));
  const int64_t most = RK_TRY(parse_integer(call.arg(3)));
  if (!is_slot_number(slot) || most < 0) return kInvalid;
  const size_t count = std::min<size_t>(most, count_kept_keys(call, slot));
  call.reply().array(count);
  call.keyspace().for_some_in_slot(slot, count,
                                   [&call](const Entry& entry) { call.reply().bulk(entry.key()); });
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"cluster|keyslot", in_cluster<keyslot>, exactly(3), kAnyTime, {},
     "key", "Gives a key's hash slot."},
    {"cluster|countkeysinslot", in_cluster<countkeysinslot>, exactly(3), kWhileStale, {},
     "slot", "Counts this node's keys in a slot."},
    {"cluster|getkeysinslot", in_cluster<getkeysinslot>, exactly(4), kWhileStale, {},
     "slot count", "Lists some of this node's keys in a slot.", {.tips = tips::kVaries}},
};
// clang-format on

}  // namespace

void add_slot_key_commands(CommandTable& table) { table.add(Group::kCluster, kCommands); }

}  // namespace rk::cluster
