// DEBUG, and those of its subcommands that belong to no other feature.

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "features/admin/parts.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/debug_actions.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/rdb/payload.hpp"
#include "redkite/storage/compressed.hpp"
#include "types/string/string.hpp"
#include "types/string/string_limit.hpp"

namespace rk {
namespace {

const Command* find_debug_action(const Call& call) {
  for (const Command& action : call.engine().feature<DebugActions>().all()) {
    if (equals_ignoring_case(action.name, call.arg(1)) && action.accepts(call.arg_count())) return &action;
  }
  return nullptr;
}

Status debug(Call& call) {
  const Command* action = find_debug_action(call);
  return action != nullptr ? action->run(call) : too_many_arguments(call);
}

uint32_t debug_flags(const Call& call) {
  const Command* action = find_debug_action(call);
  return action != nullptr && action->flags != 0 ? action->flags : call.command().flags;
}

Status debug_help(Call& call) { return help_for(call, "debug", call.engine().feature<DebugActions>().all()); }

Status debug_sleep(Call& call) {
  const auto ns = static_cast<int64_t>(std::clamp(to_double(call.arg(2)).value_or(0), 0.0, 1e9) * 1e9);
  timespec left{ns / 1'000'000'000, ns % 1'000'000'000};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
  return call.reply().ok();
}

Status debug_set_active_expire(Call& call) {
  call.engine().upkeep().sweeps = to_integer(call.arg(2)).value_or(0) != 0;
  return call.reply().ok();
}

// Of the value alone, in a snapshot.
size_t serialized_bytes(const Call& call, const Entry& entry) {
  constexpr size_t kTypeVersionAndChecksumBytes = 1 + 2 + 8;
  const bool compress = *call.config().rdbcompression;
  return rdb::dump_value(call.keyspace().types.formats(), entry, compress).size() -
         kTypeVersionAndChecksumBytes;
}

Status debug_object(Call& call) {
  constexpr int64_t kLruClockPeriodSeconds = int64_t{1} << 24;
  Keyspace& keyspace = call.keyspace();
  const Entry* stored = keyspace.find_stored(call.db(), call.arg(2));
  if (stored == nullptr) return err::kNoSuchKey;
  const PlainEntry plain(*stored);
  const int64_t idle_ms = keyspace.usage.idle_ms(*stored, call.now());
  return call.reply().simple(fmt::format(
      "Value at:{} refcount:1 encoding:{} serializedlength:{} lru:{} lru_seconds_idle:{}", fmt::ptr(stored),
      keyspace.types.of(*stored).encoding(*plain), serialized_bytes(call, *plain),
      (call.now() - idle_ms) / 1000 % kLruClockPeriodSeconds, idle_ms / 1000));
}

// Nothing is evicted while a command runs, so all the keys must fit at once.
bool could_hold_keys(const Call& call, size_t count, size_t bytes_each) {
  if (*call.config().maxmemory == 0) return true;
  size_t bytes = 0;
  return !__builtin_mul_overflow(count, bytes_each, &bytes) &&
         call.engine().upkeep().memory_limit().could_hold(bytes);
}

Status debug_populate(Call& call) {
  constexpr size_t kLeastBytesPerKey = 16;
  if (call.arg_count() > 5) return too_many_arguments(call);
  const size_t count = RK_TRY(parse_integer_between(call.arg(2), 0, INT64_MAX, err::kNotPositive));
  const std::string_view prefix = call.arg_count() > 3 ? call.arg(3) : "key";
  const size_t size =
      call.arg_count() > 4 ? RK_TRY(parse_integer_between(call.arg(4), 0, INT64_MAX, err::kNotPositive)) : 0;
  if (size > longest_string(call)) return err::kStringTooLong;
  if (!could_hold_keys(call, count, kLeastBytesPerKey + prefix.size() + size)) return err::kOutOfMemory;

  for (size_t number = 0; number < count; ++number) {
    const std::string key = fmt::format("{}:{}", prefix, number);
    if (call.keyspace().find_stored(call.db(), key) != nullptr) continue;
    std::string value = fmt::format("value:{}", number);
    if (size > 0) value.resize(size);
    call.overwrite<String>(key, event::kNone)->assign(value, kNever);
    call.replay_as("SET", key, value);
  }
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"debug", debug, min_words(2), kOperatorOnly | kProtectedCommand, {},
     "subcommand [argument ...]", "Aids testing; DEBUG HELP lists how. Needs enable-debug-command.",
     {.find_flags = debug_flags}},
};

constexpr Command kDebugActions[] = {
    {"help", debug_help, exactly(2), 0, {}, "", "Lists these subcommands."},
    {"object", debug_object, exactly(3), 0, {}, "key", "Gives a value's encoding, idle time and size in a snapshot."},
    {"populate", debug_populate, min_words(3), kAdmin | kWrite | kGrows, {},
     "count [prefix [size]]", "Creates the strings key:0, key:1 and so on, where they are absent."},
    {"sleep", debug_sleep, exactly(3), 0, {}, "seconds", "Stops the whole server for a while."},
    {"set-active-expire", debug_set_active_expire, exactly(3), 0, {},
     "<0 | 1>", "With 0, keys expire only when they are looked up."},
};
// clang-format on

}  // namespace

void install_debug(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  engine.feature<DebugActions>().add(kDebugActions);
}

}  // namespace rk
