#include "types/hash/expiry_options.hpp"

#include <bit>

#include "redkite/engine/command_table.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr Error kFieldsTwice{"ERR FIELDS keyword specified multiple times"};
constexpr Error kFieldsAbsent{"ERR missing FIELDS argument"};

// Valkey's grammars are wider than Redis's, and it logs much of a command as it was typed.
bool may_be_of_valkey(const Call& call) { return call.session().replays; }

Status unknown_argument(std::string_view word) {
  return fail("ERR unknown argument: {}", word.substr(0, word.find('\0')));
}

Result<UnixMs> parse_deadline(const Call& call, ExpiryOption::Kind unit, std::string_view text) {
  static constexpr Error kNegative{"ERR invalid expire time, must be >= 0"};
  constexpr UnixMs kLatest = (UnixMs{1} << 46) - 1;  // The most that Redis can load.
  const int64_t amount = RK_TRY(parse_integer(text));
  if (amount < 0) return kNegative;
  const int64_t scale = unit == ExpiryOption::kEx || unit == ExpiryOption::kExAt ? 1000 : 1;
  const UnixMs start = unit == ExpiryOption::kEx || unit == ExpiryOption::kPx ? call.now() : 0;
  if (amount <= (kLatest - start) / scale) return start + amount * scale;
  if (may_be_of_valkey(call)) return kLatest;
  return bad_expire_time(call);
}

// numfields and that many fields, which other options may follow.
Result<Argv> take_fields(Args& args, size_t words_per_field, const Error& bad_count) {
  static constexpr Error kTooFew{"ERR wrong number of arguments"};
  const size_t words = RK_TRY(parse_integer_between(args.next(), 1, INT32_MAX, bad_count)) * words_per_field;
  if (words > args.remaining()) return kTooFew;
  return args.next(words);
}

FieldExpiry::Condition take_condition(Args& args) {
  if (args.take("NX")) return FieldExpiry::kNx;
  if (args.take("XX")) return FieldExpiry::kXx;
  if (args.take("GT")) return FieldExpiry::kGt;
  return args.take("LT") ? FieldExpiry::kLt : FieldExpiry::kAlways;
}

ExpiryOption::Kind take_expiry_keyword(Args& args, FieldAccess::Verb verb) {
  if (args.take("EX")) return ExpiryOption::kEx;
  if (args.take("PX")) return ExpiryOption::kPx;
  if (args.take("EXAT")) return ExpiryOption::kExAt;
  if (args.take("PXAT")) return ExpiryOption::kPxAt;
  if (verb == FieldAccess::kSet) return args.take("KEEPTTL") ? ExpiryOption::kKeepTtl : ExpiryOption::kNone;
  return args.take("PERSIST") ? ExpiryOption::kPersist : ExpiryOption::kNone;
}

std::optional<bool> take_must_exist(Args& args, FieldAccess::Verb verb) {
  if (verb == FieldAccess::kGet) return std::nullopt;
  if (args.take("FXX")) return true;
  return args.take("FNX") ? std::optional(false) : std::nullopt;
}

}  // namespace

Result<Argv> parse_field_list(const Call& call) {
  static constexpr Error kMisplaced{"ERR Mandatory argument FIELDS is missing or not at the right position"};
  static constexpr Error kBadCount{"ERR Number of fields must be a positive integer"};
  static constexpr Error kMiscounted{"ERR The `numfields` parameter must match the number of arguments"};
  Args args(call.args_from(2));
  if (!args.take("FIELDS")) return kMisplaced;
  const size_t count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadCount));
  if (count != args.remaining()) return kMiscounted;
  return args.rest();
}

Result<FieldExpiry> FieldExpiry::parse(const Call& call, ExpiryOption::Kind unit) {
  static constexpr Error kNoFields{"ERR FIELDS requires at least numfields and one field argument"};
  static constexpr Error kBadCount{"ERR Parameter `numFields` should be greater than 0"};
  static constexpr Error kTwoConditions{"ERR Multiple condition flags specified"};
  FieldExpiry parsed;
  parsed.deadline = RK_TRY(parse_deadline(call, unit, call.arg(2)));
  for (Args args(call.args_from(3)); args.more();) {
    if (args.take("FIELDS")) {
      if (!parsed.fields.empty()) return kFieldsTwice;
      if (args.remaining() < 2) return kNoFields;
      parsed.fields = RK_TRY(take_fields(args, 1, kBadCount));
    } else if (const Condition condition = take_condition(args); condition != kAlways) {
      parsed.conditions |= condition;
    } else {
      return unknown_argument(args.next());
    }
  }
  if (parsed.fields.empty()) return kFieldsAbsent;
  if (std::popcount(parsed.conditions) > 1 && !may_be_of_valkey(call)) return kTwoConditions;
  return parsed;
}

bool FieldExpiry::may_replace(UnixMs old_deadline) const {
  if ((conditions & kNx) != 0 && old_deadline != kNever) return false;
  if ((conditions & kXx) != 0 && old_deadline == kNever) return false;
  if ((conditions & kGt) != 0 && deadline <= old_deadline) return false;
  return (conditions & kLt) == 0 || deadline < old_deadline;
}

Result<FieldAccess> FieldAccess::parse(const Call& call, Verb verb) {
  static constexpr Error kBadCount{"ERR invalid number of fields"};
  static constexpr Error kNoAmount{"ERR missing expire time"};
  static constexpr Error kTwoConditions{"ERR Only one of FXX or FNX arguments can be specified"};
  FieldAccess parsed;
  for (Args args(call.args_from(2)); args.more();) {
    if (args.take("FIELDS")) {
      if (!parsed.words.empty()) return kFieldsTwice;
      if (!args.more()) return wrong_arity(call.command());
      parsed.words = RK_TRY(take_fields(args, verb == kSet ? 2 : 1, kBadCount));
    } else if (const auto kind = take_expiry_keyword(args, verb); kind != ExpiryOption::kNone) {
      if (parsed.expiry != ExpiryOption::kNone && !may_be_of_valkey(call)) {
        return fail("ERR Only one of EX, PX, EXAT, PXAT or {} arguments can be specified",
                    verb == kSet ? "KEEPTTL" : "PERSIST");
      }
      parsed.expiry = kind;
      if (kind == ExpiryOption::kKeepTtl || kind == ExpiryOption::kPersist) continue;
      if (!args.more()) return kNoAmount;
      parsed.deadline = RK_TRY(parse_deadline(call, kind, args.next()));
    } else if (const std::optional<bool> must_exist = take_must_exist(args, verb)) {
      if (parsed.must_exist.has_value() && !may_be_of_valkey(call)) return kTwoConditions;
      parsed.must_exist = must_exist;
    } else if (may_be_of_valkey(call) && (args.take("NX") || args.take("XX"))) {
      continue;  // A condition on the key, which held if the command was logged.
    } else {
      return unknown_argument(args.next());
    }
  }
  if (parsed.words.empty()) return kFieldsAbsent;
  return parsed;
}

}  // namespace rk
