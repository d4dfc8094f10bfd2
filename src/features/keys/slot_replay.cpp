// What a node of a Valkey cluster logs about its slots. Its AOF and its replicas' stream are otherwise plain.

#include <string>
#include <vector>

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"

namespace rk {
namespace {

constexpr int64_t kSlotCount = 16384;

// The text in the first braces, if there is some; otherwise the whole key.
std::string_view hashed_part_of(std::string_view key) {
  const size_t open = key.find('{');
  const size_t close = key.find('}', open);
  return close == std::string_view::npos || close == open + 1 ? key : key.substr(open + 1, close - open - 1);
}

// By the CRC-16 of XMODEM.
int64_t slot_of(std::string_view key) {
  constexpr uint16_t kPolynomial = 0x1021;
  uint16_t crc = 0;
  for (const char byte : hashed_part_of(key)) {
    crc ^= static_cast<uint8_t>(byte) << 8;
    for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? kPolynomial : 0);
  }
  return crc % kSlotCount;
}

Status flushslot(Call& call) {
  const int64_t slot = RK_TRY(parse_integer_between(call.arg(2), 0, kSlotCount - 1));
  Keyspace& keyspace = call.keyspace();
  for (int db = 0; db < keyspace.database_count(); ++db) {
    std::vector<std::string> keys;
    keyspace.for_each(db, [&](const Entry& entry) {
      if (slot_of(entry.key()) == slot) keys.emplace_back(entry.key());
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
