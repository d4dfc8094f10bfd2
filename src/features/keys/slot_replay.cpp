// What a node of a Valkey cluster logs about its slots. Its AOF and its replicas' stream are otherwise plain.

#include <string>
#include <vector>

#include "redkite/base/hash_slot.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"

namespace rk {
namespace {

Status flushslot(Call& call) {
  const int64_t slot = RK_TRY(parse_integer_between(call.arg(2), 0, kHashSlotCount - 1));
  Keyspace& keyspace = call.keyspace();
  for (int db = 0; db < keyspace.database_count(); ++db) {
    std::vector<std::string> keys;
    keyspace.for_each(db, [&](const Entry& entry) {
      if (hash_slot_of(entry.key()) == slot) keys.emplace_back(entry.key());
    });
    for (const std::string& key : keys) Edit<AnyValue>(keyspace.open(db, key), event::kDel).erase();
  }
  return call.reply().ok();
}

// It only marks where an import begins and ends. The keys come and go by ordinary commands.
Status syncslots(Call& call) { return call.reply().ok(); }

// clang-format off
constexpr Command kCommands[] = {
    {"cluster|flushslot", flushslot, min_words(3), kWrite, {}, "slot [ASYNC | SYNC]", "Deletes a slot's keys."},
    {"cluster|syncslots", syncslots, min_words(3), 0, {}, "step ...", "Marks a step of a slot's import."},
};
// clang-format on

}  // namespace

void add_slot_replay_commands(CommandTable& table) { table.add_replay_only(Group::kCluster, kCommands); }

}  // namespace rk
