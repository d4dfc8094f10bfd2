// CL.THROTTLE, the generic cell rate algorithm. The key holds one number: the Unix time, in nanoseconds, at
// which the whole allowance is back. Each action moves it on by one interval, and it expires when it is
// reached.

#include <algorithm>

#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "types/common/duration.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

constexpr int64_t kNsPerMs = 1'000'000;
constexpr int64_t kNsPerSecond = 1'000'000'000;
constexpr int64_t kLongestNs = kLongestDurationMs * kNsPerMs;

int64_t rounded_up(int64_t ns, int64_t unit_ns) { return (ns + unit_ns - 1) / unit_ns; }

// max_burst count period [quantity]
struct Rule {
  int64_t limit;
  int64_t interval_ns;
  int64_t quantity;
};

Result<Rule> parse_rule(Args args) {
  static constexpr Error kBadBurst{"ERR max_burst must be an integer, 0 or more"};
  static constexpr Error kBadCount{"ERR count must be a positive integer"};
  static constexpr Error kBadPeriod{"ERR period must be a positive number of seconds, up to 100 years"};
  static constexpr Error kBadQuantity{"ERR quantity must be an integer, 0 or more"};
  static constexpr Error kTooFast{"ERR the rate must be at most one a nanosecond"};
  static constexpr Error kTooSlow{"ERR a full burst must come back within 100 years"};
  const int64_t burst = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadBurst));
  const int64_t count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadCount));
  const int64_t period = RK_TRY(parse_integer_between(args.next(), 1, kLongestNs / kNsPerSecond, kBadPeriod));
  int64_t quantity = 1;
  if (args.more()) quantity = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadQuantity));
  if (args.more()) return err::kSyntax;
  const int64_t interval_ns = period * kNsPerSecond / count;
  if (interval_ns == 0) return kTooFast;
  if (burst >= kLongestNs / interval_ns) return kTooSlow;
  return Rule{burst + 1, interval_ns, quantity};
}

// How long it is until the whole allowance is back.
Result<int64_t> backlog_in(const String& string, int64_t now_ns) {
  static constexpr Error kNotLimiter{"WRONGTYPE Key is not a valid rate limiter"};
  if (!string.exists()) return 0;
  // A number this far from now is no time of ours, but perhaps someone's counter.
  const int64_t full_at_ns = to_integer(string.view()).value_or(0);
  if (full_at_ns < now_ns / 2 || full_at_ns > now_ns + kLongestNs) return kNotLimiter;
  return std::max<int64_t>(full_at_ns - now_ns, 0);
}

Status throttle(Call& call) {
  const Rule rule = RK_TRY(parse_rule(Args(call.args_from(2))));
  const int64_t now_ns = call.engine().clock.unix_us() * 1000;
  auto string = RK_TRY(call.edit<String>(call.arg(1), event::kSet));
  int64_t backlog_ns = RK_TRY(backlog_in(*string, now_ns));

  const bool possible = rule.quantity <= rule.limit;
  const int64_t wait_ns = possible ? backlog_ns - (rule.limit - rule.quantity) * rule.interval_ns : 0;
  const bool allowed = possible && wait_ns <= 0;
  if (allowed && rule.quantity > 0) {
    backlog_ns += rule.quantity * rule.interval_ns;
    const NumberText full_at(now_ns + backlog_ns);
    const UnixMs deadline = rounded_up(now_ns + backlog_ns, kNsPerMs);
    string->assign(full_at, deadline);
    string.then(event::kExpire);
    call.replay_as("SET", call.arg(1), full_at, "PXAT", deadline);
  }
  const int64_t remaining = std::max<int64_t>(rule.limit - rounded_up(backlog_ns, rule.interval_ns), 0);
  const int64_t retry_after = wait_ns > 0 ? rounded_up(wait_ns, kNsPerSecond) : -1;
  return call.reply().array_of(allowed ? 0 : 1, rule.limit, remaining, retry_after,
                               rounded_up(backlog_ns, kNsPerSecond));
}

constexpr Group kThrottleGroup{.name = "throttle", .title = "Rate limits", .category = "string"};

// clang-format off
constexpr Command kCommands[] = {
    {"cl.throttle", throttle, min_words(5), kWrite | kGrows | kFast | kRewritten, {key(use::kReadUpdate)},
     "key max_burst count period [quantity]",
     "Tells whether an action is within a rate limit, and counts it if so.",
     {.categories = category::kString, .tips = tips::kVaries}},
};
// clang-format on

}  // namespace

void install_throttle(Engine& engine) { engine.commands.add(kThrottleGroup, kCommands); }

}  // namespace rk
