// MIGRATE. The whole server waits for the other one, which is what makes the move atomic.

#include "features/persistence/parts.hpp"
#include "features/persistence/snapshot/saving.hpp"
#include "features/persistence/transfer/destination.hpp"
#include "redkite/config/config.hpp"
#include "redkite/rdb/payload.hpp"
#include "redkite/resp/writer.hpp"

namespace rk {
namespace {

constexpr size_t kKeyIndex = 3;
constexpr size_t kOptionsIndex = 6;

struct MigrateOptions {
  bool copy = false;
  bool replace = false;
  Argv credentials;
  Argv keys;
};

Result<MigrateOptions> parse_options(Argv argv) {
  static constexpr Error kKeyAndKeys{
      "ERR When using MIGRATE KEYS option, the key argument must be set to the empty string"};
  MigrateOptions options{.keys = argv.subspan(kKeyIndex, 1)};
  for (Args args(argv.subspan(kOptionsIndex)); args.more();) {
    if (args.take("COPY")) {
      options.copy = true;
    } else if (args.take("REPLACE")) {
      options.replace = true;
    } else if (args.take("AUTH", 1)) {
      options.credentials = args.next(1);
    } else if (args.take("AUTH2", 2)) {
      options.credentials = args.next(2);
    } else if (args.take("KEYS")) {
      if (!argv[kKeyIndex].empty()) return kKeyAndKeys;
      options.keys = args.next(args.remaining());
    } else {
      return err::kSyntax;
    }
  }
  return options;
}

void find_keys(Argv argv, KeyVisitor visit) {
  auto options = parse_options(argv);
  if (!options.ok()) return visit(kKeyIndex, use::kPop);
  for (const std::string_view& key : options->keys) visit(&key - argv.data(), use::kPop);
}

// Gives the keys that exist.
std::vector<std::string_view> write_restores(Call& call, const MigrateOptions& options, Buffer& requests) {
  // A node that is importing a slot takes its keys only from those who say that they know.
  const std::string_view restore = call.keyspace().has_slots() ? "RESTORE-ASKING" : "RESTORE";
  std::vector<std::string_view> keys;
  for (const std::string_view key : options.keys) {
    const ReadScope scope(call.keyspace());
    const Entry* entry = call.read_any(key);
    if (entry == nullptr) continue;
    const NumberText ttl(entry->has_deadline() ? std::max<int64_t>(entry->deadline() - call.now(), 1) : 0);
    const std::string payload =
        rdb::dump_value(call.keyspace().types.formats(), *entry, *call.config().rdbcompression);
    const std::string_view words[] = {restore, key, ttl, payload, "REPLACE"};
    write_command(requests, Argv(words).first(options.replace ? 5 : 4));
    keys.push_back(key);
  }
  return keys;
}

Status migrate(Call& call) {
  constexpr int64_t kDefaultTimeoutMs = 1000;
  const MigrateOptions options = RK_TRY(parse_options(call.argv()));
  const int64_t timeout_ms = RK_TRY(parse_integer(call.arg(5)));
  RK_TRY(parse_integer(call.arg(4)));
  Buffer requests;
  const std::vector<std::string_view> keys = write_restores(call, options, requests);
  if (keys.empty()) return call.reply().simple("NOKEY");

  auto& destinations = call.engine().feature<Destinations>();
  auto destination =
      RK_TRY(destinations.take({.host = std::string(call.arg(1)),
                                .port = std::string(call.arg(2)),
                                .db = std::string(call.arg(4)),
                                .credentials = {options.credentials.begin(), options.credentials.end()},
                                .uses_tls = *call.config().tls_cluster},
                               timeout_ms > 0 ? timeout_ms : kDefaultTimeoutMs));
  RK_TRY(destination->send(requests.view()));

  std::string first_refusal;
  for (const std::string_view key : keys) {
    const std::string reply = RK_TRY(destination->read_line());
    if (reply.starts_with('-')) {
      if (first_refusal.empty()) first_refusal = reply;
    } else if (!options.copy) {
      call.edit_any(key, event::kDel).erase();
      call.replay_as("DEL", key);
    }
  }
  destinations.keep(std::move(destination));
  RK_TRY(Destination::verdict_on(first_refusal));
  return call.reply().ok();
}

bool is_target_login(const Config& /*config*/, Argv words, size_t index) {
  return follows_keyword(words, index, "AUTH") || follows_keyword(words, index, "AUTH2") ||
         follows_keyword(words, index, "AUTH2", 2);
}

// clang-format off
constexpr Command kCommands[] = {
    {"migrate", migrate, min_words(6), kWrite | kRewritten,
     {key(use::kPop, kKeyIndex), keys_after(use::kPop | use::kIncomplete, "KEYS", -2, -1)},
     "host port key destination-db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] "
     "[KEYS key [key ...]]",
     "Moves keys to another server.",
     {.categories = category::kDangerous, .tips = tips::kVaries, .find_keys = find_keys, .is_secret = is_target_login,
      .routing = Routing::kMovesKeys}},
};
// clang-format on

}  // namespace

void install_migrate(Engine& engine) {
  engine.feature<Destinations>();
  engine.commands.add(Group::kGeneric, kCommands);
}

}  // namespace rk
