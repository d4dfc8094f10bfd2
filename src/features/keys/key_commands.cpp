// Commands on keys of any type.

#include "features/keys/database.hpp"
#include "redkite/engine/command_table.hpp"

namespace rk {
namespace {

constexpr Event kRenameFrom{"rename_from", kGenericEvents};
constexpr Event kRenameTo{"rename_to", kGenericEvents};
constexpr Event kMoveFrom{"move_from", kGenericEvents};
constexpr Event kMoveTo{"move_to", kGenericEvents};
constexpr Event kCopyTo{"copy_to", kGenericEvents};

constexpr Error kSameKey{"ERR source and destination objects are the same"};

Status del(Call& call) {
  int64_t count = 0;
  for (const std::string_view key : call.args_from(1)) {
    auto value = call.edit_any(key, event::kDel);
    count += value.exists();
    value.erase();
  }
  return call.reply().integer(count);
}

template <bool kTouch>
Status count_existing(Call& call) {
  int64_t count = 0;
  for (const std::string_view key : call.args_from(1))
    count += call.keyspace().read_stored(call.db(), key, kTouch) != nullptr;
  return call.reply().integer(count);
}

Status type(Call& call) {
  const Entry* entry = call.peek(call.arg(1));
  return call.reply().simple(entry != nullptr ? call.keyspace().types.of(*entry).name : "none");
}

void move_value(Edit<AnyValue>& source, Edit<AnyValue>& target) {
  target->take_from(*source);
  source.erase();
  source.finish();
}

template <bool kOnlyIfAbsent>
Status rename(Call& call) {
  auto source = call.edit_any(call.arg(1), kRenameFrom);
  if (!source.exists()) return err::kNoSuchKey;
  auto target = call.overwrite<AnyValue>(call.arg(2), kRenameTo);
  const bool moves = call.arg(1) != call.arg(2) && !(kOnlyIfAbsent && target.exists());
  if (moves) move_value(source, target);
  return kOnlyIfAbsent ? call.reply().integer(moves) : call.reply().ok();
}

Status move(Call& call) {
  static constexpr Error kOneDatabase{"ERR MOVE is not allowed in cluster mode"};
  if (call.keyspace().has_slots()) return kOneDatabase;
  const int db = RK_TRY(parse_database(call, call.arg(2)));
  if (db == call.db()) return kSameKey;
  auto source = call.edit_any(call.arg(1), kMoveFrom);
  if (!source.exists()) return call.reply().integer(0);
  auto target = call.overwrite<AnyValue>(call.arg(1), kMoveTo, db);
  if (target.exists()) return call.reply().integer(0);
  move_value(source, target);
  return call.reply().integer(1);
}

Status copy(Call& call) {
  int db = call.db();
  bool replace = false;
  for (Args args(call.args_from(3)); args.more();) {
    if (args.take("REPLACE")) {
      replace = true;
    } else if (args.take("DB", 1)) {
      db = RK_TRY(parse_database(call, args.next()));
    } else {
      return err::kSyntax;
    }
  }
  if (db == call.db() && call.arg(1) == call.arg(2)) return kSameKey;
  const Entry* source = call.read_any(call.arg(1));
  if (source == nullptr) return call.reply().integer(0);
  auto target = call.overwrite<AnyValue>(call.arg(2), kCopyTo, db);
  if (replace || !target.exists()) target->copy_from(*source);
  return call.reply().integer(target.changed());
}

template <Status (*kDescribe)(Call&, const Entry&)>
Status object(Call& call) {
  const Entry* entry = call.peek(call.arg(2));
  return entry != nullptr ? kDescribe(call, *entry) : call.reply().null();
}

Status encoding(Call& call, const Entry& entry) {
  return call.reply().bulk(call.keyspace().types.of(entry).encoding(*PlainEntry(entry)));
}

// No value is shared.
Status refcount(Call& call, const Entry& /*entry*/) { return call.reply().integer(1); }

Status untracked(std::string_view what) {
  return fail(
      "ERR An LFU maxmemory policy is {} not tracked. Please note that when switching between policies at "
      "runtime LRU and LFU data will take some time to adjust.",
      what);
}

Status idletime(Call& call, const Entry& entry) {
  if (call.keyspace().usage.counts_frequency()) return untracked("selected, idle time");
  return call.reply().integer(call.keyspace().usage.idle_ms(entry, call.now()) / 1000);
}

Status freq(Call& call, const Entry& entry) {
  if (!call.keyspace().usage.counts_frequency()) return untracked("not selected, access frequency");
  return call.reply().integer(*call.keyspace().usage.frequency(entry, call.now()));
}

constexpr Command::Extras kSummed{.tips = "request_policy:multi_shard response_policy:agg_sum"};
constexpr Command::Extras kVaries{.tips = tips::kVaries};

// clang-format off
constexpr Command kCommands[] = {
    {"del", del, min_words(2), kWrite | kQuick, {keys(use::kDelete)},
     "key [key ...]", "Deletes keys. Large values are freed afterwards, in slices.", kSummed},
    {"unlink", del, min_words(2), kWrite | kFast, {keys(use::kDelete)},
     "key [key ...]", "The same as DEL.", kSummed},
    {"exists", count_existing<false>, min_words(2), kRead | kFast, {keys(use::kPeek)},
     "key [key ...]", "Counts the keys that exist.", kSummed},
    {"touch", count_existing<true>, min_words(2), kRead | kFast, {keys(use::kPeek)},
     "key [key ...]", "Marks keys as used, for eviction.", kSummed},
    {"type", type, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Names the type of a key's value."},
    {"rename", rename<false>, exactly(3), kWrite | kQuick, {key(use::kPop), key(use::kOverwrite, 2)},
     "key newkey", "Renames a key, replacing any key with the new name."},
    {"renamenx", rename<true>, exactly(3), kWrite | kFast, {key(use::kPop), key(use::kCreate, 2)},
     "key newkey", "Renames a key, unless the new name is taken."},
    {"move", move, exactly(3), kWrite | kFast, {key(use::kReadUpdate)},
     "key db", "Moves a key to another database.", {.databases = Databases::kLastArgument}},
    {"copy", copy, min_words(3), kWrite | kGrows, {key(use::kRead), key(use::kOverwrite, 2)},
     "source destination [DB db] [REPLACE]", "Copies a value to another key.",
     {.databases = Databases::kAfterDbKeyword}},
    {"object", nullptr, min_words(2), 0, {},
     "", "Tells how a key is kept."},
    {"object|encoding", object<encoding>, exactly(3), kRead | kQuick, {key(use::kPeek, 2)},
     "key", "Gives Redis's name for the way that a value is stored.", kVaries},
    {"object|freq", object<freq>, exactly(3), kRead | kQuick, {key(use::kPeek, 2)},
     "key", "Gives a key's access counter, under an LFU policy.", kVaries},
    {"object|idletime", object<idletime>, exactly(3), kRead | kQuick, {key(use::kPeek, 2)},
     "key", "Gives the seconds since a key was last used.", kVaries},
    {"object|refcount", object<refcount>, exactly(3), kRead | kQuick, {key(use::kPeek, 2)},
     "key", "Gives a value's reference count, which is always 1.", kVaries},
    {"object|help", help, exactly(2), kAnyTime, {},
     "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void add_key_commands(CommandTable& table) { table.add(Group::kGeneric, kCommands); }

}  // namespace rk
