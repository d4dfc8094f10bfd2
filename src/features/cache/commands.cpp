// CACHE.*: ordinary strings, with a ticket that says who rebuilds a missing one.

#include <set>

#include "features/cache/clear.hpp"
#include "features/cache/tickets.hpp"
#include "features/cache/ttl_jitter.hpp"
#include "features/locks/group.hpp"
#include "features/waiting/wait_option.hpp"
#include "redkite/base/random.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/engine/waiters.hpp"
#include "types/common/duration.hpp"
#include "types/common/expiry_option.hpp"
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
      : tickets(engine.feature<Tickets>()),
        on_suspension(engine.upkeep().suspensions_changed, [this, &engine] { wake_stalled(engine); }),
        on_info(engine.hooks.info, [this](Info& info) { report(info); }),
        on_reset(engine.hooks.reset_stats, [this] { counts = {}; }) {}

  void report(Info& info) const {
    info.add(kLocksSection, "cache_tickets", tickets.size());
    info.add_counter(kLocksSection, "cache_rebuilds", counts.misses);
    info.add_counter(kLocksSection, "cache_refreshes", counts.refreshes);
    info.add_counter(kLocksSection, "cache_busy_replies", counts.busy_replies);
    info.add_counter(kLocksSection, "cache_refused_writes", counts.refused_writes);
  }

  void wake_stalled(Engine& engine) {
    for (const auto& [db, key] : stalled_keys) engine.waiters().wake(db, key);
    stalled_keys.clear();
  }

  Tickets& tickets;
  Counts counts;
  std::set<std::pair<int, std::string>>
      stalled_keys;  // Their waiters were woken while writes were suspended.
  Subscription<&Upkeep::suspensions_changed> on_suspension;
  Subscription<&Hooks::info> on_info;
  Subscription<&Hooks::reset_stats> on_reset;
};

Cache& cache_of(const Call& call) { return call.engine().feature<Cache>(); }

// lease [WAIT timeout [NOTIFY channel]] [REFRESH window]
struct Lookup {
  int64_t lease_ms = 0;
  WaitOption wait;
  std::optional<int64_t> refresh_ms;
};

Result<Lookup> parse_lookup(const Call& call) {
  Lookup lookup;
  lookup.lease_ms = RK_TRY(parse_duration_ms(call.arg(2), "lease"));
  for (Args args(call.args_from(3)); args.more();) {
    if (RK_TRY(lookup.wait.take(args, call.now()))) continue;
    if (!args.take("REFRESH", 1)) return err::kSyntax;
    lookup.refresh_ms = RK_TRY(parse_duration_ms(args.next(), "REFRESH"));
  }
  RK_TRY(lookup.wait.check(call));
  return lookup;
}

// Reads as GET does, so that a compressed value stays compressed, but leaves a miss uncounted.
Result<View<String>> read_cached(Call& call, std::string_view key) {
  Keyspace& keyspace = call.keyspace();
  const Entry* stored = keyspace.find_stored(call.db(), key);
  if (stored != nullptr && stored->due_at() < call.now()) stored = keyspace.find(call.db(), key);
  if (stored == nullptr) return View<String>(nullptr);
  return call.read<String>(key);
}

// Counts a miss here, so that a waiter counts once however often it is woken.
Ok answer(Call& call, std::string_view status, std::optional<std::string_view> value,
          std::optional<int64_t> ticket) {
  const bool found = value.has_value();
  if (!found) call.count_read(call.arg(1), found);
  return call.reply().array_of(status, value, ticket);
}

void answer_busy(Call& call) {
  ++cache_of(call).counts.busy_replies;
  answer(call, "busy", std::nullopt, std::nullopt);
}

Status wait_for_rebuild(Call& call, const WaitOption& wait) {
  if (wait.timeout_ms && !wait.channel) {
    return call.wait({.keys = call.args_from(1).first(1),
                      .timeout_ms = *wait.timeout_ms,
                      .holds_up_queue = true,
                      .on_timeout = answer_busy});
  }
  if (wait.channel)
    cache_of(call).tickets.notify_at_lease_end(call.db(), call.arg(1), *wait.channel, *wait.timeout_ms);
  answer_busy(call);
  return kOk;
}

Status get(Call& call) {
  const Lookup lookup = RK_TRY(parse_lookup(call));
  const std::string_view key = call.arg(1);
  // A woken command has passed no guard, so it has to see for itself that writes are suspended.
  if (call.origin() == Origin::kRetry && call.engine().upkeep().suspended()) {
    cache_of(call).stalled_keys.emplace(call.db(), key);
    return wait_for_rebuild(call, lookup.wait);
  }
  const auto string = RK_TRY(read_cached(call, key));
  const bool fresh =
      string.exists() && (!lookup.refresh_ms || string->deadline() > call.now() + *lookup.refresh_ms);
  Cache& cache = cache_of(call);
  if (fresh || cache.tickets.is_leased(call.db(), key)) {
    if (!string.exists()) return wait_for_rebuild(call, lookup.wait);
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
Result<int64_t> parse_jittered_ttl(const Call& call) {
  static constexpr Error kBadJitter{"ERR JITTER must be a whole percentage from 0 to 100"};
  Args args(call.args_from(4));
  const int64_t ttl_ms = RK_TRY(parse_duration_ms(args.next(), "ttl"));
  if (!args.more()) return adjusted_deadline(call, {call.arg(1), call.now() + ttl_ms}) - call.now();
  if (!args.take("JITTER", 1)) return err::kSyntax;
  const int64_t percent = RK_TRY(parse_integer_between(args.next(), 0, 100, kBadJitter));
  if (args.more()) return err::kSyntax;
  return ttl_ms + static_cast<int64_t>(random_below(ttl_ms * percent / 100 + 1));
}

Status set(Call& call) {
  const std::string_view key = call.arg(1);
  const int64_t ticket = RK_TRY(parse_ticket(call.arg(2)));
  const UnixMs deadline = call.now() + RK_TRY(parse_jittered_ttl(call));
  if (Cache& cache = cache_of(call); ticket != 0 && !cache.tickets.is_valid(call.db(), key, ticket)) {
    ++cache.counts.refused_writes;
    return call.reply().null();
  }
  auto string = call.overwrite<String>(key, event::kSet);
  string->assign(call.arg(3), deadline);  // Which voids the key's tickets, as any write does.
  string.then(event::kExpire);
  call.replay_as("SET", key, call.arg(3), "PXAT", deadline);
  return call.reply().ok();
}

Status abort(Call& call) {
  const int64_t ticket = RK_TRY(parse_ticket(call.arg(2)));
  Tickets& tickets = cache_of(call).tickets;
  const bool valid = tickets.is_valid(call.db(), call.arg(1), ticket);
  if (valid) tickets.void_ticket(ticket);
  return call.reply().integer(valid);
}

constexpr Command::Extras kOnStrings{.categories = category::kString};

// clang-format off
constexpr Command kCommands[] = {
    {"cache.get", get, min_words(3), kWrite | kFast | kBlocks, {key(use::kReadUpdate)},
     "key lease [WAIT timeout [NOTIFY channel]] [REFRESH window]",
     "Gives a cached string. On a miss, one caller gets a ticket to load it.", kOnStrings},
    {"cache.set", set, min_words(5), kWrite | kGrows | kFast | kRewritten, {key(use::kOverwrite)},
     "key ticket value ttl [JITTER percent]",
     "Stores a loaded string, unless its ticket is void.", kOnStrings},
    {"cache.abort", abort, exactly(3), kWrite | kFast, {key(use::kUpdate)},
     "key ticket", "Gives a ticket back, so that the next caller can load the value.", kOnStrings},
    {"cache.clear", cache_clear, min_words(2), kWrite | kRewritten, {keys(use::kDelete)},
     "prefix [prefix ...]", "Deletes the keys that start with a prefix, except locks, and voids their tickets.",
     {.categories = category::kKeyspace, .tips = "request_policy:all_shards response_policy:agg_sum",
      .routing = Routing::kAnyNode}},
};
// clang-format on

}  // namespace

void install_cache(Engine& engine) {
  engine.commands.add(kCacheGroup, kCommands);
  engine.feature<Cache>();
  install_ttl_jitter(engine);
}

}  // namespace rk
