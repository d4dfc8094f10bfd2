// Commands on whole databases.

#include "features/keys/database.hpp"

#include "features/keys/onlooker.hpp"
#include "redkite/engine/command_table.hpp"
#include "redkite/engine/session.hpp"
#include "types/common/scan_options.hpp"

namespace rk {
namespace {

Status dbsize(Call& call) { return call.reply().value(call.keyspace().key_count(call.db())); }

Status flush(Call& call, int db) {
  Args args(call.args_from(1));
  const bool in_background = args.take("ASYNC");
  if (!in_background) args.take("SYNC");
  if (args.more()) return err::kSyntax;
  call.keyspace().flush(db);
  call.replay_as_typed();  // Even if nothing was here: a writable replica may have keys of its own.
  while (!in_background && garbage::collect_some()) {
  }
  return call.reply().ok();
}

Status flushdb(Call& call) { return flush(call, call.db()); }

Status flushall(Call& call) { return flush(call, kAllDatabases); }

Status swapdb(Call& call) {
  static constexpr Error kBadFirst{"ERR invalid first DB index"};
  static constexpr Error kBadSecond{"ERR invalid second DB index"};
  static constexpr Error kOneDatabase{"ERR SWAPDB is not allowed in cluster mode"};
  if (call.keyspace().has_slots()) return kOneDatabase;
  RK_TRY(parse_integer_between(call.arg(1), INT32_MIN, INT32_MAX, kBadFirst));
  RK_TRY(parse_integer_between(call.arg(2), INT32_MIN, INT32_MAX, kBadSecond));
  const int first = RK_TRY(parse_database(call, call.arg(1)));
  call.keyspace().swap(first, RK_TRY(parse_database(call, call.arg(2))));
  return call.reply().ok();
}

Status matching_keys(Call& call) {
  RK_TRY(check_glob(call.arg(1)));
  const NamePattern pattern(call.arg(1));
  call.keyspace().signals.listed(call.db(), call.arg(1));
  const auto open = call.reply().open();
  size_t count = 0;
  call.keyspace().for_each(call.db(), [&](const Entry& entry) {
    if (!pattern.matches(entry.key()) || call.keyspace().has_expired(entry)) return;
    call.reply().bulk(entry.key());
    ++count;
  });
  return call.reply().close(open, count);
}

Status scan(Call& call) {
  const Cursor cursor = RK_TRY(parse_cursor(call.arg(1)));
  const ScanOptions options = RK_TRY(parse_scan_options(Args(call.args_from(2)), std::nullopt));
  const bool only_looks = call.session().state.find<Onlooker>() != nullptr;
  if (cursor == 0 && options.glob && !only_looks) call.keyspace().signals.listed(call.db(), *options.glob);
  std::vector<std::string> expired;
  reply_with_page(call.reply(), [&](FunctionRef<void(std::string_view)> add) {
    return call.keyspace().scan(call.db(), cursor, options.count, [&](const Entry& entry) {
      if (!options.matches(entry.key())) return;
      if (call.keyspace().has_expired(entry)) {
        expired.emplace_back(entry.key());
      } else if (!options.type || equals_ignoring_case(*options.type, call.keyspace().types.of(entry).name)) {
        add(entry.key());
      }
    });
  });
  for (const std::string& key : expired) call.keyspace().find(call.db(), key);  // Removes it.
  return kOk;
}

Status randomkey(Call& call) {
  // Where keys are only hidden, all of them may have expired.
  constexpr int kMostHiddenKeys = 100;
  Keyspace& keyspace = call.keyspace();
  for (int hidden = 0; keyspace.key_count(call.db()) > 0;) {
    const Entry& entry = keyspace.random_entry(call.db());
    if (!keyspace.has_expired(entry) || hidden == kMostHiddenKeys) return call.reply().bulk(entry.key());
    keyspace.find(call.db(), std::string(entry.key()));
    if (keyspace.expiry_mode == ExpiryMode::kHide) ++hidden;
  }
  return call.reply().null();
}

constexpr Categories kRisky = category::kKeyspace | category::kDangerous;
constexpr Command::Extras kFlushes{.categories = kRisky, .tips = tips::kEveryShard};

// clang-format off
constexpr Command kServerCommands[] = {
    {"dbsize", dbsize, exactly(1), kRead | kFast, {},
     "", "Counts this database's keys.",
     {.categories = category::kKeyspace, .tips = "request_policy:all_shards response_policy:agg_sum"}},
    {"flushdb", flushdb, min_words(1), kWrite, {},
     "[ASYNC | SYNC]", "Deletes this database's keys.", kFlushes},
    {"flushall", flushall, min_words(1), kWrite, {},
     "[ASYNC | SYNC]", "Deletes the keys of all databases.",
     {.categories = kRisky, .tips = tips::kEveryShard, .databases = Databases::kEvery}},
    {"swapdb", swapdb, exactly(3), kWrite | kFast, {},
     "index1 index2", "Exchanges two databases' keys.",
     {.categories = kRisky, .databases = Databases::kAllArguments}},
};

constexpr Command kGenericCommands[] = {
    {"keys", matching_keys, exactly(2), kRead, {},
     "pattern", "Lists all keys that match a pattern.",
     {.categories = kRisky, .tips = "request_policy:all_shards nondeterministic_output_order"}},
    {"scan", scan, min_words(2), kRead, {},
     "cursor [MATCH pattern] [COUNT count] [TYPE type]", "Lists keys, a page at a time.",
     {.tips = "nondeterministic_output request_policy:special response_policy:special"}},
    {"randomkey", randomkey, exactly(1), kRead | kQuick, {},
     "",
     "Gives the name of a random key.",
     {.tips = "request_policy:all_shards response_policy:special nondeterministic_output"}},
};
// clang-format on

}  // namespace

void add_database_commands(CommandTable& table) {
  table.add(Group::kServer, kServerCommands);
  table.add(Group::kGeneric, kGenericCommands);
}

}  // namespace rk
