// What the nodes of Redis and Valkey clusters log about slots. Their AOFs and streams are otherwise plain.

#include <bitset>
#include <string>
#include <vector>

#include "redkite/base/hash_slot.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"

namespace rk {
namespace {

using SlotMask = std::bitset<kHashSlotCount>;

Result<int64_t> parse_slot(std::string_view text) {
  return parse_integer_between(text, 0, kHashSlotCount - 1);
}

Status delete_slots(Call& call, const SlotMask& slots) {
  Keyspace& keyspace = call.keyspace();
  for (int db = 0; db < keyspace.database_count(); ++db) {
    std::vector<std::string> keys;
    const auto note = [&](const Entry& entry) {
      if (slots[hash_slot_of(entry.key())]) keys.emplace_back(entry.key());
    };
    if (!keyspace.has_slots()) keyspace.for_each(db, note);
    for (int slot = 0; keyspace.has_slots() && slot < kHashSlotCount; ++slot) {
      if (slots[slot]) keyspace.for_some_in_slot(slot, SIZE_MAX, note);
    }
    for (const std::string& key : keys) Edit<AnyValue>(keyspace.open(db, key), event::kDel).erase();
  }
  return call.reply().ok();
}

Status flushslot(Call& call) { return delete_slots(call, SlotMask().set(RK_TRY(parse_slot(call.arg(2))))); }

Status trimslots(Call& call) {
  Args args(call.args_from(3));
  if (args.remaining() % 2 != 0) return err::kSyntax;
  SlotMask slots;
  while (args.more()) {
    const int64_t first = RK_TRY(parse_slot(args.next()));
    const int64_t last = RK_TRY(parse_slot(args.next()));
    for (int64_t slot = first; slot <= last; ++slot) slots.set(slot);
  }
  return delete_slots(call, slots);
}

// It only marks where an import begins and ends. The keys come and go by ordinary commands.
Status syncslots(Call& call) { return call.reply().ok(); }

// clang-format off
constexpr Command kCommands[] = {
    {"cluster|flushslot", flushslot, min_words(3), kWrite, {}, "slot [ASYNC | SYNC]", "Deletes a slot's keys."},
    {"trimslots", trimslots, min_words(5), kWrite, {},
     "RANGES numranges startslot endslot [startslot endslot ...]", "Deletes the keys of some slots."},
    {"cluster|syncslots", syncslots, min_words(3), 0, {}, "step ...", "Marks a step of a slot's import."},
};
// clang-format on

}  // namespace

void add_slot_replay_commands(CommandTable& table) { table.add_replay_only(Group::kCluster, kCommands); }

}  // namespace rk
