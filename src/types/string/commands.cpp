// Commands that read, store or delete whole strings.

#include "redkite/base/hash.hpp"
#include "redkite/engine/command_table.hpp"
#include "redkite/engine/session.hpp"
#include "types/common/expiry_option.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

std::string digest_of(std::string_view value) { return fmt::format("{:016x}", stable_hash_of(value)); }

[[gnu::always_inline]] inline Ok reply_with(Call& call, const String& value) {
  return value.exists() ? call.reply().bulk(value.view()) : call.reply().null();
}

bool holds_other_type(const ValueHandle& value) {
  return value.exists() && value.entry()->type() != Type::kString;
}

// [NX | XX]
struct Presence {
  enum Kind { kAny, kAbsent, kPresent };

  bool take(Args& args) {
    if (kind != kPresent && args.take("NX")) {
      kind = kAbsent;
    } else if (kind != kAbsent && args.take("XX")) {
      kind = kPresent;
    } else {
      return false;
    }
    return true;
  }

  bool holds_for(bool exists) const { return kind != (exists ? kAbsent : kPresent); }

  Kind kind = kAny;
};

// [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]
struct Comparison {
  enum Kind { kNone, kIfEq, kIfNe, kIfDigestEq, kIfDigestNe };

  bool take(Args& args) {
    static constexpr std::string_view kKeywords[] = {"", "IFEQ", "IFNE", "IFDEQ", "IFDNE"};
    for (const Kind each : {kIfEq, kIfNe, kIfDigestEq, kIfDigestNe}) {
      if ((kind != kNone && kind != each) || !args.take(kKeywords[each], 1)) continue;
      *this = {each, args.next()};
      return true;
    }
    return false;
  }

  Result<bool> holds_for(const String& value) const {
    static constexpr Error kBadDigest{"ERR must be exactly 16 hexadecimal characters"};
    if (kind == kNone || !value.exists()) return kind != kIfEq && kind != kIfDigestEq;
    if (holds_other_type(value)) return err::kWrongType;
    if (kind == kIfEq || kind == kIfNe) return (value.view() == operand) == (kind == kIfEq);
    if (operand.size() != 16) return kBadDigest;
    return equals_ignoring_case(digest_of(value.view()), operand) == (kind == kIfDigestEq);
  }

  Kind kind = kNone;
  std::string_view operand;
};

struct SetOptions {
  Presence presence;
  Comparison comparison;
  ExpiryOption expiry;
  bool get = false;
};

// Stores one value, and replicates that.
void write(Call& call, Edit<String>& string, std::string_view key, std::string_view value, UnixMs deadline,
           const Event& second_event = event::kExpire) {
  if (deadline == kNever) {
    string->assign(value, kNever);
    call.replay_as("SET", key, value);
  } else if (!call.keyspace().is_past(deadline)) {
    string->assign(value, deadline);
    string.then(second_event);
    call.replay_as("SET", key, value, "PXAT", deadline);
  } else if (string.exists()) {
    expire_at(call, string, key, deadline);
  } else {
    string.erase();
  }
}

void write_keeping_deadline(Call& call, Edit<String>& string, std::string_view key, std::string_view value) {
  string->assign(value);
  call.replay_as("SET", key, value, "KEEPTTL");
}

Status set_with(Call& call, std::string_view value, const SetOptions& options) {
  UnixMs deadline = RK_TRY(options.expiry.deadline(call));
  const std::string_view key = call.arg(1);
  const bool may_be_lock =
      options.presence.kind == Presence::kAbsent || options.comparison.kind != Comparison::kNone;
  if (options.expiry.is_relative() && !may_be_lock) deadline = adjusted_deadline(call, {key, deadline});
  auto string = call.overwrite<String>(key, event::kSet);
  if (options.get && holds_other_type(*string)) return err::kWrongType;
  const bool allowed =
      options.presence.holds_for(string.exists()) && RK_TRY(options.comparison.holds_for(*string));
  if (options.get) {
    call.count_read(key, string.exists());
    reply_with(call, *string);
  } else {
    if (allowed) {
      call.reply().ok();
    } else {
      call.reply().null();
    }
  }
  if (!allowed) return kOk;
  if (options.expiry.kind() == ExpiryOption::kKeepTtl) {
    write_keeping_deadline(call, string, key, value);
  } else {
    write(call, string, key, value, deadline);
  }
  return kOk;
}

Status set(Call& call) {
  if (call.arg_count() == 3) {
    call.overwrite<String>(call.arg(1), event::kSet)->assign(call.arg(2), kNever);
    return call.reply().ok();
  }
  SetOptions options;
  for (Args args(call.args_from(3)); args.more();) {
    if (options.expiry.take(args, ExpiryOption::kKeepTtl)) continue;
    if (options.presence.take(args)) continue;
    if (options.presence.kind == Presence::kAny && options.comparison.take(args)) continue;
    if (!args.take("GET")) return err::kSyntax;
    options.get = true;
  }
  return set_with(call, call.arg(2), options);
}

void find_set_key(Argv argv, KeyVisitor visit) {
  bool reads = false;
  for (Args args(argv.subspan(3)); args.more() && !reads;) {
    reads = args.take("GET") || Comparison().take(args);
    if (!reads) args.next();
  }
  visit(1, reads ? use::kReadUpdate : use::kOverwrite);
}

Status setex(Call& call) { return set_with(call, call.arg(3), {.expiry = {ExpiryOption::kEx, call.arg(2)}}); }

Status psetex(Call& call) {
  return set_with(call, call.arg(3), {.expiry = {ExpiryOption::kPx, call.arg(2)}});
}

Status getset(Call& call) { return set_with(call, call.arg(2), {.get = true}); }

Status setnx(Call& call) {
  auto string = call.overwrite<String>(call.arg(1), event::kSet);
  if (!string.exists()) string->assign(call.arg(2));
  return call.reply().integer(string.changed());
}

Status get(Call& call) { return reply_with(call, *RK_TRY(call.read<String>(call.arg(1)))); }

Status getdel(Call& call) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), event::kDel));
  call.count_read(call.arg(1), string.exists());
  reply_with(call, *string);
  if (string.exists()) call.replay_as("DEL", call.arg(1));
  string.erase();
  return kOk;
}

Status getex(Call& call) {
  ExpiryOption expiry;
  for (Args args(call.args_from(2)); args.more();) {
    if (!expiry.take(args, ExpiryOption::kPersist)) return err::kSyntax;
  }
  const std::string_view key = call.arg(1);
  const auto string = RK_TRY(call.read<String>(key));
  if (!string.exists()) return call.reply().null();
  UnixMs deadline = RK_TRY(expiry.deadline(call));
  if (expiry.is_relative()) deadline = adjusted_deadline(call, {key, deadline, string->entry()});
  reply_with(call, *string);
  // An edit of the deadline alone leaves a compressed value as it is. The read was the use.
  constexpr bool kTouch = false;
  Edit<AnyValue> timed(call.keyspace().open(call.db(), key, kTouch), event::kPersist);
  if (expiry.has_amount()) {
    expire_at(call, timed, key, deadline);
  } else if (expiry.kind() == ExpiryOption::kPersist && timed->deadline() != kNever) {
    timed->set_deadline(kNever);
    call.replay_as("PERSIST", key);
  }
  return kOk;
}

Status erase_if(Call& call, Edit<String>& string, const Comparison& comparison) {
  if (!RK_TRY(comparison.holds_for(*string))) return call.reply().integer(0);
  string.erase();
  if (string.changed()) call.replay_as("DEL", call.arg(1));
  return call.reply().integer(string.changed());
}

Status delex(Call& call) {
  static constexpr Error kNotString{"ERR Key should be of string type if conditions are specified"};
  static constexpr Error kBadCondition{"ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE"};
  if (call.arg_count() != 2 && call.arg_count() != 4) return wrong_arity(call.command());
  auto string = call.overwrite<String>(call.arg(1), event::kDel);
  Comparison comparison;
  if (Args args(call.args_from(2)); args.more()) {
    if (holds_other_type(*string)) return kNotString;
    if (!comparison.take(args) && string.exists()) return kBadCondition;
  }
  return erase_if(call, string, comparison);
}

void find_delex_key(Argv argv, KeyVisitor visit) { visit(1, argv.size() > 2 ? use::kRemove : use::kDelete); }

Status delifeq(Call& call) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), event::kDel));
  return erase_if(call, string, {Comparison::kIfEq, call.arg(2)});
}

Status digest(Call& call) {
  const auto string = RK_TRY(call.read<String>(call.arg(1)));
  return string.exists() ? call.reply().bulk(digest_of(string->view())) : call.reply().null();
}

Status mget(Call& call) {
  call.reply().array(call.arg_count() - 1);
  for (const std::string_view key : call.args_from(1)) {
    const ReadScope scope(call.keyspace());
    const Entry* entry = call.read_any(key);
    if (entry != nullptr && entry->type() == Type::kString) {
      call.reply().bulk(View<String>(entry)->view());
    } else {
      call.reply().null();
    }
  }
  return kOk;
}

void set_pairs(Call& call, Argv pairs) {
  for (size_t i = 0; i < pairs.size(); i += 2)
    call.overwrite<String>(pairs[i], event::kSet)->assign(pairs[i + 1], kNever);
}

bool holds_for_every_key(Call& call, Argv pairs, Presence presence) {
  for (size_t i = 0; i < pairs.size(); i += 2) {
    if (!presence.holds_for(call.edit_any(pairs[i], event::kNone).exists())) return false;
  }
  return true;
}

Status mset(Call& call) {
  if (call.arg_count() % 2 == 0) return wrong_arity(call.command());
  set_pairs(call, call.args_from(1));
  return call.reply().ok();
}

Status msetnx(Call& call) {
  if (call.arg_count() % 2 == 0) return wrong_arity(call.command());
  const bool allowed = holds_for_every_key(call, call.args_from(1), {Presence::kAbsent});
  if (allowed) set_pairs(call, call.args_from(1));
  return call.reply().integer(allowed);
}

Status msetex(Call& call) {
  static constexpr Error kBadCount{"ERR invalid numkeys value"};
  static constexpr Error kTooFewPairs{"ERR wrong number of key-value pairs"};
  const size_t count = RK_TRY(parse_integer_between(call.arg(1), 1, INT32_MAX, kBadCount));
  Args args(call.args_from(2));
  if (args.remaining() < 2 * count) return kTooFewPairs;
  const Argv pairs = args.next(2 * count);
  Presence presence;
  ExpiryOption expiry;
  while (args.more()) {
    if (expiry.take(args, ExpiryOption::kKeepTtl) || presence.take(args)) continue;
    // Of a repeated option, Valkey turns only the last into PXAT.
    if (!call.session().replays || !args.take("PXAT", 1)) return err::kSyntax;
    expiry = {ExpiryOption::kPxAt, args.next()};
  }
  const UnixMs deadline = RK_TRY(expiry.deadline(call));
  if (presence.kind != Presence::kAny && !holds_for_every_key(call, pairs, presence)) {
    return call.reply().integer(0);
  }
  const bool is_adjustable = expiry.is_relative() && presence.kind != Presence::kAbsent;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const UnixMs own_deadline = is_adjustable ? adjusted_deadline(call, {pairs[i], deadline}) : deadline;
    // Unlike SET, this announces the deadline first.
    auto string = call.overwrite<String>(pairs[i], deadline == kNever ? event::kSet : event::kExpire);
    if (expiry.kind() == ExpiryOption::kKeepTtl) {
      write_keeping_deadline(call, string, pairs[i], pairs[i + 1]);
    } else {
      write(call, string, pairs[i], pairs[i + 1], own_deadline, event::kSet);
    }
  }
  return call.reply().integer(1);
}

constexpr uint32_t kStores = kWrite | kGrows | kQuick;
constexpr Command::Extras kEveryShard{.tips = "request_policy:multi_shard response_policy:all_succeeded"};

// clang-format off
constexpr Command kCommands[] = {
    {"get", get, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives a string."},
    {"set", set, min_words(3), kStores, {key(use::kReadUpdate | use::kVariable)},
     "key value [NX | XX | IFEQ value | IFNE value | IFDEQ digest | IFDNE digest] [GET] "
     "[EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL]",
     "Stores a string, in place of a value of any type.", {.find_keys = find_set_key}},
    {"setnx", setnx, exactly(3), kStores | kFast, {key(use::kCreate)},
     "key value", "Stores a string if the key is absent."},
    {"setex", setex, exactly(4), kStores | kRewritten, {key(use::kOverwrite)},
     "key seconds value", "Stores a string that expires after a number of seconds."},
    {"psetex", psetex, exactly(4), kStores | kRewritten, {key(use::kOverwrite)},
     "key milliseconds value", "Stores a string that expires after a number of milliseconds."},
    {"getset", getset, exactly(3), kStores | kFast, {key(use::kReadUpdate)},
     "key value", "Stores a string and gives the old one."},
    {"getdel", getdel, exactly(2), kWrite | kFast, {key(use::kPop)},
     "key", "Gives a string and deletes it."},
    {"getex", getex, min_words(2), kWrite | kFast | kRewritten, {key(use::kReadUpdate)},
     "key [EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST]",
     "Gives a string and changes its time to live."},
    {"delex", delex, min_words(2), kWrite | kFast, {key(use::kRemove | use::kVariable)},
     "key [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]",
     "Deletes a key if its value passes a test.", {.find_keys = find_delex_key}},
    {"delifeq", delifeq, exactly(3), kWrite | kFast, {key(use::kPop)},
     "key value", "Deletes a string if it has this value."},
    {"digest", digest, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives a string's XXH3 hash, for IFDEQ and IFDNE."},
    {"mget", mget, min_words(2), kRead | kFast, {keys(use::kRead)},
     "key [key ...]", "Gives several strings.", {.tips = "request_policy:multi_shard"}},
    {"mset", mset, min_words(3), kStores, {keys(use::kOverwrite, 1, -1, 2)},
     "key value [key value ...]", "Stores several strings at once.", kEveryShard},
    {"msetnx", msetnx, min_words(3), kStores, {keys(use::kCreate, 1, -1, 2)},
     "key value [key value ...]", "Stores several strings if all their keys are absent."},
    {"msetex", msetex, min_words(4), kStores | kRewritten, {counted_keys(use::kOverwrite, 1, 2)},
     "numkeys key value [key value ...] [NX | XX] "
     "[EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | KEEPTTL]",
     "Stores several strings with one time to live.", kEveryShard},
};
// clang-format on

}  // namespace

void add_string_commands(CommandTable& table) { table.add(Group::kString, kCommands); }

}  // namespace rk
