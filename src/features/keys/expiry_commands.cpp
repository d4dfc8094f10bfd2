// Setting and reading keys' deadlines.

#include <algorithm>

#include "redkite/engine/command_table.hpp"
#include "types/common/expiry_option.hpp"

namespace rk {
namespace {

constexpr int64_t kSeconds = 1000;
constexpr int64_t kMilliseconds = 1;

enum class From { kNow, kEpoch };

struct ExpireCondition {
  // No deadline counts as the latest.
  bool allows(UnixMs old_deadline, UnixMs deadline) const {
    return !(nx && old_deadline != kNever) && !(xx && old_deadline == kNever) &&
           !(gt && deadline <= old_deadline) && !(lt && deadline >= old_deadline);
  }

  bool nx = false;
  bool xx = false;
  bool gt = false;
  bool lt = false;
};

Result<ExpireCondition> parse_condition(Args args) {
  static constexpr Error kNxAndOthers{"ERR NX and XX, GT or LT options at the same time are not compatible"};
  static constexpr Error kGtAndLt{"ERR GT and LT options at the same time are not compatible"};
  ExpireCondition condition;
  while (args.more()) {
    if (args.take("NX")) {
      condition.nx = true;
    } else if (args.take("XX")) {
      condition.xx = true;
    } else if (args.take("GT")) {
      condition.gt = true;
    } else if (args.take("LT")) {
      condition.lt = true;
    } else {
      return fail("ERR Unsupported option {}", args.next());
    }
  }
  if (condition.nx && (condition.xx || condition.gt || condition.lt)) return kNxAndOthers;
  if (condition.gt && condition.lt) return kGtAndLt;
  return condition;
}

template <int64_t kUnitMs, From kFrom>
Status expire(Call& call) {
  const ExpireCondition condition = RK_TRY(parse_condition(Args(call.args_from(3))));
  int64_t ms = RK_TRY(parse_integer(call.arg(2)));
  if (__builtin_mul_overflow(ms, kUnitMs, &ms) ||
      __builtin_add_overflow(ms, kFrom == From::kNow ? call.now() : 0, &ms)) {
    return bad_expire_time(call);
  }
  auto value = call.edit_any(call.arg(1), event::kNone);
  if (kFrom == From::kNow && value.exists()) ms = adjusted_deadline(call, {call.arg(1), ms, value->entry()});
  if (value.exists() && condition.allows(value->deadline(), as_deadline(ms))) {
    expire_at(call, value, call.arg(1), as_deadline(std::max<int64_t>(ms, 0)));
  }
  return call.reply().integer(value.changed());
}

template <int64_t kUnitMs, From kFrom>
Status ttl(Call& call) {
  const Entry* entry = call.peek(call.arg(1));
  if (entry == nullptr) return call.reply().integer(-2);
  if (!entry->has_deadline()) return call.reply().integer(-1);
  const uint64_t ms =
      std::max<int64_t>(as_given(entry->deadline()) - (kFrom == From::kNow ? call.now() : 0), 0);
  return call.reply().value((ms + kUnitMs / 2) / kUnitMs);
}

Status persist(Call& call) {
  auto value = call.edit_any(call.arg(1), event::kPersist);
  if (value->deadline() != kNever) value->set_deadline(kNever);
  return call.reply().integer(value.changed());
}

constexpr uint32_t kTimes = kWrite | kFast | kRewritten;
constexpr Command::Extras kVariesWithTime{.tips = tips::kVaries};

// clang-format off
constexpr Command kCommands[] = {
    {"expire", expire<kSeconds, From::kNow>, min_words(3), kTimes, {key(use::kUpdate)},
     "key seconds [NX | XX | GT | LT]", "Makes a key expire after a number of seconds."},
    {"pexpire", expire<kMilliseconds, From::kNow>, min_words(3), kTimes, {key(use::kUpdate)},
     "key milliseconds [NX | XX | GT | LT]", "Makes a key expire after a number of milliseconds."},
    {"expireat", expire<kSeconds, From::kEpoch>, min_words(3), kTimes, {key(use::kUpdate)},
     "key unix-seconds [NX | XX | GT | LT]", "Makes a key expire at a Unix time in seconds."},
    {"pexpireat", expire<kMilliseconds, From::kEpoch>, min_words(3), kTimes, {key(use::kUpdate)},
     "key unix-milliseconds [NX | XX | GT | LT]", "Makes a key expire at a Unix time in milliseconds."},
    {"persist", persist, exactly(2), kWrite | kFast, {key(use::kUpdate)},
     "key", "Removes a key's time to live."},
    {"ttl", ttl<kSeconds, From::kNow>, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives the seconds that a key has left.", kVariesWithTime},
    {"pttl", ttl<kMilliseconds, From::kNow>, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives the milliseconds that a key has left.", kVariesWithTime},
    {"expiretime", ttl<kSeconds, From::kEpoch>, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives the Unix time at which a key expires, in seconds."},
    {"pexpiretime", ttl<kMilliseconds, From::kEpoch>, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives the Unix time at which a key expires, in milliseconds."},
};
// clang-format on

}  // namespace

void add_expiry_commands(CommandTable& table) { table.add(Group::kGeneric, kCommands); }

}  // namespace rk
