// DUMP and RESTORE.

#include "features/persistence/key_use.hpp"
#include "features/persistence/parts.hpp"
#include "redkite/config/config.hpp"
#include "redkite/rdb/payload.hpp"

namespace rk {
namespace {

constexpr Event kRestore{"restore", kGenericEvents};

Status dump(Call& call) {
  const Entry* entry = call.read_any(call.arg(1));
  if (entry == nullptr) return call.reply().null();
  return call.reply().bulk(
      rdb::dump_value(call.keyspace().types.formats(), *entry, *call.config().rdbcompression));
}

struct RestoreOptions {
  bool replace = false;
  bool absolute = false;
  rdb::KeyUse use;
};

Result<RestoreOptions> parse_restore_options(Args args) {
  static constexpr Error kBadIdleTime{"ERR Invalid IDLETIME value, must be >= 0"};
  static constexpr Error kBadFrequency{"ERR Invalid FREQ value, must be >= 0 and <= 255"};
  RestoreOptions options;
  while (args.more()) {
    if (args.take("REPLACE")) {
      options.replace = true;
    } else if (args.take("ABSTTL")) {
      options.absolute = true;
    } else if (!options.use.frequency && args.take("IDLETIME", 1)) {
      const int64_t seconds = RK_TRY(parse_integer(args.next()));
      if (seconds < 0) return kBadIdleTime;
      options.use.idle_seconds = seconds;
    } else if (!options.use.idle_seconds && args.take("FREQ", 1)) {
      const int64_t frequency = RK_TRY(parse_integer(args.next()));
      if (frequency < 0 || frequency > UINT8_MAX) return kBadFrequency;
      options.use.frequency = frequency;
    } else {
      return err::kSyntax;
    }
  }
  return options;
}

// Owns a decoded entry, so that its value can be moved to a key.
class Decoded final : private ValueOwner {
 public:
  explicit Decoded(Entry* entry) : value(*this, entry->type()) { entry_ = entry; }
  Decoded(const Decoded&) = delete;
  ~Decoded() { Entry::destroy(entry_); }

  ValueHandle value;

 private:
  void before_change() override {}
  void adopt(Entry* entry) override { entry_ = entry; }
};

Status restore(Call& call) {
  static constexpr Error kKeyExists{"BUSYKEY Target key name already exists."};
  static constexpr Error kBadTtl{"ERR Invalid TTL value, must be >= 0"};
  const RestoreOptions options = RK_TRY(parse_restore_options(Args(call.args_from(4))));
  OpenKey& key = call.keyspace().open(call.db(), call.arg(1));
  key.note_overwrite();
  Edit<AnyValue> target(key, kRestore);
  if (target.exists() && !options.replace) return kKeyExists;
  const int64_t ttl = RK_TRY(parse_integer(call.arg(2)));
  if (ttl < 0) return kBadTtl;
  Decoded decoded(RK_TRY(rdb::restore_value(call.keyspace().types.formats(), call.arg(3))));

  const UnixMs start = options.absolute ? 0 : call.now();
  const UnixMs deadline = ttl == 0 ? kNever : start + std::min(ttl, kNever - 1 - start);
  if (call.keyspace().is_past(deadline)) {
    target.announce_as(event::kDel);
    target.erase();
    if (target.changed()) call.replay_as("DEL", call.arg(1));
    return call.reply().ok();
  }
  decoded.value.set_deadline(deadline);
  target->take_from(decoded.value);
  apply_use(call.keyspace(), *key.entry(), options.use);

  const NumberText deadline_text(ttl == 0 ? 0 : deadline);
  std::vector<std::string_view> words(call.argv().begin(), call.argv().end());
  words[0] = "RESTORE";
  words[2] = deadline_text;
  if (ttl != 0 && !options.absolute) words.emplace_back("ABSTTL");
  call.replay_words(words);
  return call.reply().ok();
}

constexpr std::string_view kRestoreSyntax =
    "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]";

// clang-format off
constexpr Command kCommands[] = {
    {"dump", dump, exactly(2), kRead, {key(use::kRead)},
     "key", "Gives a key's value in the form that RESTORE takes.", {.tips = tips::kVaries}},
    {"restore", restore, min_words(4), kWrite | kGrows | kRewritten, {key(use::kOverwrite)},
     kRestoreSyntax, "Creates a key from what DUMP gave.", {.categories = category::kDangerous}},
    {"restore-asking", restore, min_words(4), kWrite | kGrows | kRewritten | kAsking, {key(use::kOverwrite)},
     kRestoreSyntax, "RESTORE, as a cluster node's MIGRATE sends it.", {.categories = category::kDangerous}},
};
// clang-format on

}  // namespace

void install_transfer_commands(Engine& engine) { engine.commands.add(Group::kGeneric, kCommands); }

}  // namespace rk
