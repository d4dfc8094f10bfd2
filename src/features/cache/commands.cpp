// CACHE.*: ordinary strings, with a ticket that says who rebuilds a missing one.

#include "features/cache/tickets.hpp"
#include "features/locks/duration.hpp"
#include "features/locks/group.hpp"
#include "features/locks/wait_queue.hpp"
#include "redkite/base/random.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/info.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

struct Cache {
  struct Counts {
    uint64_t misses = 0;
    uint64_t refreshes = 0;
    uint64_t busy_replies = 0;
    uint64_t refused_writes = 0;
  };

  explicit Cache(Engine& engine)
      : tickets(engine),
        on_info(engine.hooks.info, [this](Info& info) { report(info); }),
        on_reset(engine.hooks.reset_stats, [this] { counts = {}; }) {}

  void report(Info& info) const {
    info.add(kLocksSection, "cache_tickets", tickets.size());
    info.add_counter(kLocksSection, "cache_rebuilds", counts.misses);
    info.add_counter(kLocksSection, "cache_refreshes", counts.refreshes);
    info.add_counter(kLocksSection, "cache_busy_replies", counts.busy_replies);
    info.add_counter(kLocksSection, "cache_refused_writes", counts.refused_writes);
  }

  Tickets tickets;
  Counts counts;
  Subscription<&Hooks::info> on_info;
  Subscription<&Hooks::reset_stats> on_reset;
};

Cache& cache_of(const Call& call) { return call.engine().feature<Cache>(); }

// lease [WAIT timeout] [REFRESH window]
struct Lookup {
  int64_t lease_ms = 0;
  std::optional<int64_t> wait_ms;
  std::optional<int64_t> refresh_ms;
};

Result<Lookup> parse_lookup(const Call& call) {
  Lookup lookup;
  lookup.lease_ms = RK_TRY(parse_duration_ms(call.arg(2), "lease"));
  for (Args args(call.args_from(3)); args.more();) {
    if (args.take("WAIT", 1)) {
      lookup.wait_ms = RK_TRY(parse_timeout_ms(args.next(), call.now()));
    } else if (args.take("REFRESH", 1)) {
      lookup.refresh_ms = RK_TRY(parse_duration_ms(args.next(), "REFRESH"));
    } else {
      return err::kSyntax;
    }
  }
  return lookup;
}

// Counts the hit or miss here, so that a waiter counts once however often it is woken.
Ok answer(Call& call, std::string_view status, std::optional<std::string_view> value,
          std::optional<int64_t> ticket) {
  call.count_read(call.arg(1), value.has_value());
  return call.reply().array_of(status, value, ticket);
}

void answer_busy(Call& call) {
  ++cache_of(call).counts.busy_replies;
  answer(call, "busy", std::nullopt, std::nullopt);
}

Status get(Call& call) {
  const Lookup lookup = RK_TRY(parse_lookup(call));
  if (is_woken_while_suspended(call)) return wait_in_queue(call, lookup.wait_ms, answer_busy);
  const std::string_view key = call.arg(1);
  auto string = RK_TRY(call.edit<String>(key, event::kNone));
  const bool fresh =
      string.exists() && (!lookup.refresh_ms || string->deadline() > call.now() + *lookup.refresh_ms);
  Cache& cache = cache_of(call);
  if (fresh || cache.tickets.number_for(call.db(), key) != 0) {
    if (!string.exists()) return wait_in_queue(call, lookup.wait_ms, answer_busy);
    return answer(call, "hit", string->view(), std::nullopt);
  }
  const int64_t ticket = cache.tickets.issue(call.db(), key, lookup.lease_ms);
  ++(string.exists() ? cache.counts.refreshes : cache.counts.misses);
  return string.exists() ? answer(call, "refresh", string->view(), ticket)
                         : answer(call, "miss", std::nullopt, ticket);
}

Result<int64_t> parse_ticket(std::string_view text) {
  static constexpr Error kBadTicket{"ERR ticket must be a number from CACHE.GET, or 0"};
  return parse_integer_between(text, 0, INT64_MAX, kBadTicket);
}

// ttl [JITTER percent]
Result<int64_t> parse_jittered_ttl(Args args) {
  static constexpr Error kBadJitter{"ERR JITTER must be a whole percentage from 0 to 100"};
  const int64_t ttl_ms = RK_TRY(parse_duration_ms(args.next(), "ttl"));
  int64_t percent = 0;
  if (args.take("JITTER", 1)) percent = RK_TRY(parse_integer_between(args.next(), 0, 100, kBadJitter));
  if (args.more()) return err::kSyntax;
  return ttl_ms + static_cast<int64_t>(random_below(ttl_ms * percent / 100 + 1));
}

Status set(Call& call) {
  const std::string_view key = call.arg(1);
  const int64_t ticket = RK_TRY(parse_ticket(call.arg(2)));
  const UnixMs deadline = call.now() + RK_TRY(parse_jittered_ttl(Args(call.args_from(4))));
  if (Cache& cache = cache_of(call); ticket != 0 && ticket != cache.tickets.number_for(call.db(), key)) {
    ++cache.counts.refused_writes;
    return call.reply().null();
  }
  auto string = call.overwrite<String>(key, event::kSet);
  string->assign(call.arg(3), deadline);  // Which uses up the ticket, as any write does.
  string.then(event::kExpire);
  call.replay_as("SET", key, call.arg(3), "PXAT", deadline);
  return call.reply().ok();
}

Status abort(Call& call) {
  const int64_t ticket = RK_TRY(parse_ticket(call.arg(2)));
  Tickets& tickets = cache_of(call).tickets;
  const bool valid = ticket != 0 && ticket == tickets.number_for(call.db(), call.arg(1));
  if (valid) tickets.revoke(call.db(), call.arg(1));
  return call.reply().integer(valid);
}

constexpr Command::Extras kOnStrings{.categories = category::kString};

// clang-format off
constexpr Command kCommands[] = {
    {"cache.get", get, min_words(3), kWrite | kFast | kBlocks, {key(use::kReadUpdate)},
     "key lease [WAIT timeout] [REFRESH window]",
     "Gives a cached string, or to one caller a ticket to rebuild it.", kOnStrings},
    {"cache.set", set, min_words(5), kWrite | kGrows | kFast | kRewritten, {key(use::kOverwrite)},
     "key ticket value ttl [JITTER percent]", "Stores a rebuilt string, unless its ticket is void.", kOnStrings},
    {"cache.abort", abort, exactly(3), kWrite | kFast, {key(use::kUpdate)},
     "key ticket", "Gives a ticket back, so that the next caller rebuilds.", kOnStrings},
};
// clang-format on

}  // namespace

void install_cache(Engine& engine) {
  engine.commands.add(kCacheGroup, kCommands);
  engine.feature<Cache>();
  engine.feature<QueuesAfterSuspension>();
}

}  // namespace rk
