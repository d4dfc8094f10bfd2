// Strings as numbers.

#include <algorithm>
#include <cmath>

#include "redkite/engine/command_table.hpp"
#include "types/common/expiry_option.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

constexpr Event kIncrBy{"incrby", kStringEvents};
constexpr Event kIncrByFloat{"incrbyfloat", kStringEvents};

Result<long double> parse_long_double(std::string_view text) {
  if (const auto value = to_long_double(text)) return *value;
  return err::kNotFloat;
}

Status add(Call& call, int64_t increment) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), kIncrBy));
  int64_t value = string.exists() ? RK_TRY(parse_integer(string->view())) : 0;
  if (__builtin_add_overflow(value, increment, &value)) return err::kOverflow;
  string->assign(NumberText(value));
  return call.reply().integer(value);
}

Status incr(Call& call) { return add(call, 1); }

Status decr(Call& call) { return add(call, -1); }

Status incrby(Call& call) { return add(call, RK_TRY(parse_integer(call.arg(2)))); }

Status decrby(Call& call) {
  static constexpr Error kCannotNegate{"ERR decrement would overflow"};
  const int64_t decrement = RK_TRY(parse_integer(call.arg(2)));
  return decrement == INT64_MIN ? kCannotNegate : add(call, -decrement);
}

Status incrbyfloat(Call& call) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), kIncrByFloat));
  long double value = string.exists() ? RK_TRY(parse_long_double(string->view())) : 0;
  value += RK_TRY(parse_long_double(call.arg(2)));
  if (!std::isfinite(value)) return err::kNanOrInfinity;
  string->assign(to_decimal_text(value));
  call.replay_as("SET", call.arg(1), string->view(), "KEEPTTL");  // Another machine may round differently.
  return call.reply().bulk(string->view());
}

Status bad_operand(std::string_view what, std::string_view kind) {
  return fail("ERR {} is not {}", what, kind);
}

// INCREX's two kinds of number. Integers are worked on in a wider type, so that bounds see every overflow.
struct Integers {
  using Number = __int128;
  static constexpr std::string_view kName = "an integer or out of range";
  static constexpr const Error& kBadValue = err::kNotInteger;
  static constexpr const Event& kEvent = kIncrBy;
  static constexpr Number kLowest = INT64_MIN;
  static constexpr Number kHighest = INT64_MAX;

  static std::optional<Number> parse(std::string_view text) { return to_integer(text); }
  static NumberText print(Number value) { return NumberText(static_cast<int64_t>(value)); }
  static void reply(Reply& reply, Number value) { reply.integer(static_cast<int64_t>(value)); }
};

struct Floats {
  using Number = long double;
  static constexpr std::string_view kName = "a valid float";
  static constexpr const Error& kBadValue = err::kNotFloat;
  static constexpr const Event& kEvent = kIncrByFloat;
  static constexpr Number kLowest = std::numeric_limits<Number>::lowest();
  static constexpr Number kHighest = std::numeric_limits<Number>::max();

  static std::optional<Number> parse(std::string_view text) { return to_long_double(text); }
  static std::string print(Number value) { return to_decimal_text(value); }
  static void reply(Reply& reply, Number value) { reply.real_text(print(value)); }
};

struct IncrexOptions {
  std::optional<std::string_view> increment;
  std::optional<std::string_view> lower_bound;
  std::optional<std::string_view> upper_bound;
  bool by_float = false;
  bool saturate = false;
  bool only_first_expiry = false;
  ExpiryOption expiry;
};

Result<IncrexOptions> parse_increx_options(Args args) {
  static constexpr Error kInfiniteIncrement{"ERR BYFLOAT increment cannot be Infinity"};
  IncrexOptions options;
  while (args.more()) {
    if (!options.increment && args.take("BYINT", 1)) {
      options.increment = args.next();
      if (!Integers::parse(*options.increment)) return bad_operand("Increment", Integers::kName);
    } else if (!options.increment && args.take("BYFLOAT", 1)) {
      options.increment = args.next();
      options.by_float = true;
      const auto increment = Floats::parse(*options.increment);
      if (!increment) return bad_operand("Increment", Floats::kName);
      if (std::isinf(*increment)) return kInfiniteIncrement;
    } else if (!options.lower_bound && args.take("LBOUND", 1)) {
      options.lower_bound = args.next();
    } else if (!options.upper_bound && args.take("UBOUND", 1)) {
      options.upper_bound = args.next();
    } else if (!options.saturate && args.take("SATURATE")) {
      options.saturate = true;
    } else if (options.expiry.kind() != ExpiryOption::kPersist && !options.only_first_expiry &&
               args.take("ENX")) {
      options.only_first_expiry = true;
    } else if (options.expiry.kind() != ExpiryOption::kNone ||
               !options.expiry.take(args, ExpiryOption::kPersist) ||
               (options.only_first_expiry && !options.expiry.has_amount())) {
      return err::kSyntax;
    }
  }
  return options;
}

template <class Kind, class Number = typename Kind::Number>
Result<Number> parse_operand(std::optional<std::string_view> text, Number otherwise, std::string_view what) {
  if (const auto value = text ? Kind::parse(*text) : otherwise) return *value;
  return bad_operand(what, Kind::kName);
}

void store_counted(Call& call, Edit<String>& string, std::string_view text, const IncrexOptions& options,
                   UnixMs deadline) {
  const bool keeps = options.expiry.kind() == ExpiryOption::kNone ||
                     (options.only_first_expiry && string->deadline() != kNever);
  if (!keeps && call.keyspace().is_past(deadline)) {
    if (string.exists()) expire_at(call, string, call.arg(1), deadline);
    return;
  }
  const bool persists = !keeps && deadline == kNever && string->deadline() != kNever;
  string->assign(text, keeps ? string->deadline() : deadline);
  if (persists) string.then(event::kPersist);
  if (keeps) return call.replay_as("SET", call.arg(1), text, "KEEPTTL");
  if (deadline == kNever) return call.replay_as("SET", call.arg(1), text);
  string.then(event::kExpire);
  call.replay_as("SET", call.arg(1), text, "PXAT", deadline);
}

template <class Kind, class Number = typename Kind::Number>
Status increx_as(Call& call, const IncrexOptions& options) {
  static constexpr Error kInfiniteValue{"ERR value cannot be Infinity"};
  static constexpr Error kBoundsCrossed{"ERR LBOUND can't be greater than UBOUND"};
  static constexpr Error kNoExpiry{"ERR ENX flag requires an expiration"};
  static constexpr Error kStepTooLarge{"ERR applied increment would overflow"};
  const auto fits = [](Number value) { return value >= Kind::kLowest && value <= Kind::kHighest; };

  const Number increment = RK_TRY(parse_operand<Kind, Number>(options.increment, 1, "Increment"));
  const Number lower = RK_TRY(parse_operand<Kind>(options.lower_bound, Kind::kLowest, "LBOUND"));
  const Number upper = RK_TRY(parse_operand<Kind>(options.upper_bound, Kind::kHighest, "UBOUND"));
  if (lower > upper) return kBoundsCrossed;
  if (options.only_first_expiry && !options.expiry.has_amount()) return kNoExpiry;
  const UnixMs deadline = RK_TRY(options.expiry.deadline(call));

  auto string = RK_TRY(call.edit<String>(call.arg(1), Kind::kEvent));
  const std::optional<Number> old = string.exists() ? Kind::parse(string->view()) : 0;
  if (!old) return Kind::kBadValue;
  if (!fits(*old)) return kInfiniteValue;
  const Number bounded = std::clamp(*old + increment, lower, upper);
  const bool applies = options.saturate || bounded == *old + increment;
  const Number value = applies ? bounded : *old;
  if (!fits(value - *old)) return options.by_float ? err::kNanOrInfinity : kStepTooLarge;
  if (applies) store_counted(call, string, Kind::print(value), options, deadline);
  call.reply().array(2);
  Kind::reply(call.reply(), value);
  Kind::reply(call.reply(), value - *old);
  return kOk;
}

Status increx(Call& call) {
  const IncrexOptions options = RK_TRY(parse_increx_options(Args(call.args_from(2))));
  return options.by_float ? increx_as<Floats>(call, options) : increx_as<Integers>(call, options);
}

constexpr uint32_t kCounts = kWrite | kGrows | kFast;

// clang-format off
constexpr Command kCommands[] = {
    {"incr", incr, exactly(2), kCounts, {key(use::kReadUpdate)},
     "key", "Adds one to an integer."},
    {"decr", decr, exactly(2), kCounts, {key(use::kReadUpdate)},
     "key", "Subtracts one from an integer."},
    {"incrby", incrby, exactly(3), kCounts, {key(use::kReadUpdate)},
     "key increment", "Adds to an integer."},
    {"decrby", decrby, exactly(3), kCounts, {key(use::kReadUpdate)},
     "key decrement", "Subtracts from an integer."},
    {"incrbyfloat", incrbyfloat, exactly(3), kCounts | kRewritten, {key(use::kReadUpdate)},
     "key increment", "Adds to a decimal number."},
    {"increx", increx, min_words(2), kCounts | kRewritten, {key(use::kReadUpdate)},
     "key [BYFLOAT float | BYINT integer] [SATURATE] [LBOUND lower] [UBOUND upper] "
     "[EX seconds | PX milliseconds | EXAT unix-seconds | PXAT unix-milliseconds | PERSIST] [ENX]",
     "Adds to a number within bounds, and sets its time to live."},
};
// clang-format on

}  // namespace

void add_counter_commands(CommandTable& table) { table.add(Group::kString, kCommands); }

}  // namespace rk
