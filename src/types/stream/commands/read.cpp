// XREAD and XREADGROUP. Each checks all its streams before it serves any, so that an error changes nothing.
#include "redkite/engine/command_table.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/engine/waiters.hpp"
#include "types/common/repeated_keys.hpp"
#include "types/stream/commands/delivery.hpp"
#include "types/stream/commands/read_budget.hpp"

namespace rk::stream {
namespace {

constexpr Error kUnbalancedRead{
    "ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified."};
constexpr Error kUnbalancedGroupRead{
    "ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified."};
constexpr Error kMissingGroup{"ERR Missing GROUP option for XREADGROUP"};
constexpr Error kIdleNotInteger{"ERR min-idle-time is not an integer or out of range"};
constexpr Error kNegativeIdle{"ERR min-idle-time must be a positive integer"};
constexpr Error kBadMaxCount{"ERR MAXCOUNT must be a positive integer"};
constexpr Error kBadMaxSize{"ERR MAXSIZE must be a positive integer"};
constexpr Error kMaxCountBelowCount{"ERR MAXCOUNT must be greater than or equal to COUNT"};
constexpr Error kNewWithoutGroup{
    "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option."};

// What `>` means.
constexpr StreamId kUndelivered = StreamId::max();

struct ReadOptions {
  size_t count = SIZE_MAX;  // For each stream.
  ReadBudget::Limits limits;
  std::optional<int64_t> timeout_ms;
  std::optional<std::string_view> group;
  std::string_view consumer;
  bool acknowledged = false;
  std::optional<int64_t> claim_idle_ms;
  Argv keys;
  Argv ids;
};

Status only_for_groups(std::string_view option) {
  return fail("ERR The {} option is only supported by XREADGROUP. You called XREAD instead.", option);
}

enum class ReadVerb { kRead, kReadGroup };

// [GROUP group consumer] [COUNT count] [MAXCOUNT count] [MAXSIZE bytes] [BLOCK ms] [CLAIM min-idle-ms]
// [NOACK] STREAMS key [key ...] id [id ...]
Result<ReadOptions> parse_read_options(const Call& call, ReadVerb verb) {
  const bool for_group = verb == ReadVerb::kReadGroup;
  ReadOptions options;
  Args args(call.args_from(1));
  while (!args.take("STREAMS", 1)) {
    if (args.take("GROUP", 2)) {
      if (!for_group) return only_for_groups("GROUP");
      options.group = args.next();
      options.consumer = args.next();
    } else if (args.take("COUNT", 1)) {
      const int64_t count = RK_TRY(parse_integer(args.next()));
      options.count = count > 0 ? count : SIZE_MAX;
    } else if (args.take("MAXCOUNT", 1)) {
      options.limits.entries = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadMaxCount));
    } else if (args.take("MAXSIZE", 1)) {
      options.limits.bytes = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadMaxSize));
    } else if (args.take("BLOCK", 1)) {
      options.timeout_ms = RK_TRY(parse_timeout_ms(args.next(), call.now()));
    } else if (args.take("CLAIM", 1)) {
      if (!for_group) return only_for_groups("CLAIM");
      options.claim_idle_ms = RK_TRY(parse_integer(args.next(), kIdleNotInteger));
      if (*options.claim_idle_ms < 0) return kNegativeIdle;
      options.limits.shows_claims = true;
    } else if (args.take("NOACK")) {
      if (!for_group) return only_for_groups("NOACK");
      options.acknowledged = true;
    } else {
      return err::kSyntax;
    }
  }
  if (args.remaining() % 2 != 0) return for_group ? kUnbalancedGroupRead : kUnbalancedRead;
  if (for_group && !options.group) return kMissingGroup;
  if (options.count != SIZE_MAX && options.count > options.limits.entries) return kMaxCountBelowCount;
  options.keys = args.next(args.remaining() / 2);
  options.ids = args.rest();
  return options;
}

// A group or consumer may be called STREAMS.
void find_read_keys(Argv argv, KeyVisitor visit) {
  Args args(argv.subspan(1));
  while (!args.take("STREAMS")) {
    if (!args.more()) return;
    args.next(args.take("GROUP", 2) ? 2 : 1);
  }
  const size_t first = argv.size() - args.remaining();
  for (size_t i = 0; i < args.remaining() / 2; ++i) visit(first + i, use::kRead);
}

// The reply, which is begun only once some stream has a result.
class Results {
 public:
  explicit Results(Reply& reply) : reply_(reply) {}

  bool empty() const { return count_ == 0; }
  void begin_stream(std::string_view key) {
    if (count_++ == 0) open_ = reply_.open();
    reply_.keyed_result(key);
  }
  Ok finish() { return empty() ? reply_.null_array() : reply_.close_keyed(open_, count_); }

 private:
  Reply& reply_;
  Reply::Open open_{};
  size_t count_ = 0;
};

// The entries after `id`, if there are any.
std::optional<IdRange> range_after(const StreamLog& log, StreamId id) {
  if (log.empty() || log.back().id() <= id) return std::nullopt;
  return IdRange{*id.next()};
}

// While the client waits, `$` goes on meaning the ID that it meant at first.
Status wait_for_entries(Call& call, const ReadOptions& options) {
  std::vector<std::string_view> words(call.argv().begin(), call.argv().end());
  std::vector<StreamIdText> last_ids;
  last_ids.reserve(options.ids.size());
  for (size_t i = 0; i < options.ids.size(); ++i) {
    if (options.ids[i] != "$") continue;
    const StreamId last = RK_TRY(call.read<Stream>(options.keys[i]))->content().last_id;
    words[words.size() - options.ids.size() + i] = last_ids.emplace_back(last);
  }
  return call.wait(
      {.keys = options.keys, .type = Type::kStream, .timeout_ms = *options.timeout_ms, .retry_as = words});
}

Status xread(Call& call) {
  const ReadOptions options = RK_TRY(parse_read_options(call, ReadVerb::kRead));
  RK_TRY(refuse_absurd_repeats(call, options.keys));
  for (size_t i = 0; i < options.keys.size(); ++i) {
    RK_TRY(call.read<Stream>(options.keys[i]));
    if (options.ids[i] == ">") return kNewWithoutGroup;
    if (options.ids[i] != "$" && options.ids[i] != "+") RK_TRY(parse_id(options.ids[i]));
  }

  Results results(call.reply());
  ReadBudget budget(options.limits);
  for (size_t i = 0; i < options.keys.size(); ++i) {
    if (options.ids[i] == "$") continue;
    const StreamLog& log = call.read<Stream>(options.keys[i]).take()->content().log;
    if (log.empty()) continue;
    const auto range =
        options.ids[i] == "+" ? IdRange{log.back().id()} : range_after(log, checked_id(options.ids[i]));
    if (!range) continue;
    budget.turn_to(options.keys[i]);
    const size_t count = budget.admit_range(log, *range, options.count);
    if (count == 0) break;
    results.begin_stream(options.keys[i]);
    reply_range(call.reply(), log, *range, count);
  }
  return results.empty() && options.timeout_ms ? wait_for_entries(call, options) : results.finish();
}

Result<StreamId> parse_group_position(std::string_view text) {
  if (text == ">") return kUndelivered;
  if (text != "$" && text != "+") return parse_id(text);
  return fail(
      "ERR The {0} ID is meaningless in the context of XREADGROUP: you want to read the history of this "
      "consumer by specifying a proper ID, or use the > ID to get new messages. The {0} ID would just return "
      "an empty result set.",
      text);
}

// Gives the count to read the consumer's history after `id` with.
size_t admit_history(ReadBudget& budget, const Delivery& delivery, StreamId id, size_t count) {
  const std::optional<StreamId> from = id.next();
  if (!budget.is_limited() || !from) return count;
  const auto& owned = delivery.consumer().pending;
  size_t admitted = 0;
  for (auto pending = owned.lower_bound(*from); pending != owned.end() && admitted < count; ++pending) {
    const auto entry = delivery.log().find(*pending);
    const bool fits = entry ? budget.admit(*entry) : budget.admit_deleted(*pending);
    if (!fits) break;
    ++admitted;
  }
  return admitted;
}

// Delivers again what the consumer has pending after `id`.
void serve_history(Call& call, Delivery& delivery, StreamId id, size_t count) {
  Reply& reply = call.reply();
  const Reply::Open entries = reply.open();
  size_t served = 0;
  for (auto from = id.next(); from && served < count; from = id.next(), ++served) {
    const auto& owned = delivery.consumer().pending;
    const auto found = owned.lower_bound(*from);
    if (found == owned.end()) break;
    id = *found;
    if (const auto entry = delivery.log().find(id)) {
      reply_entry(reply, *entry);
      delivery.assign(id, call.now(), one_more_delivery(*delivery.group().find_pending(id)));
    } else {
      reply.array(2);
      reply_id(reply, id);
      reply.null_array();
    }
  }
  reply.close(entries, served);
}

struct Claimable {
  std::vector<StreamEntry> entries;
  UnixMs next_at = kNever;  // When the first of the others will have been idle long enough.
};

Claimable find_claimable(const Delivery& delivery, const ReadOptions& options, ReadBudget& budget,
                         UnixMs now) {
  Claimable found;
  if (!options.claim_idle_ms) return found;
  for (const ConsumerGroup::ClaimPlace& place : delivery.group().claim_order()) {
    const UnixMs delivered_at = place.released() ? 0 : place.delivered_at;
    if (now - delivered_at < *options.claim_idle_ms) {
      if (*options.claim_idle_ms < kNever - delivered_at)
        found.next_at = delivered_at + *options.claim_idle_ms;
      break;
    }
    const auto entry = delivery.log().find(place.id);
    if (!entry) continue;
    if (!budget.admit(*entry)) break;
    found.entries.push_back(*entry);
    if (found.entries.size() == options.count) break;
  }
  return found;
}

// Delivers the idle entries, then new ones. With CLAIM, each is followed by its idle time and delivery count.
void serve_entries(Call& call, Delivery& delivery, const ReadOptions& options,
                   std::span<const StreamEntry> idle, std::optional<IdRange> unread, size_t unread_count) {
  Reply& reply = call.reply();
  const Reply::Open entries = reply.open();
  for (const StreamEntry& entry : idle) {
    const PendingEntry before = *delivery.group().find_pending(entry.id());
    reply_entry(reply, entry, 2);
    reply.integer(call.now() - before.delivered_at);
    reply.integer(before.deliveries);
    delivery.assign(entry.id(), call.now(), one_more_delivery(before));
  }
  const auto deliver = [&](const StreamEntry& entry) {
    reply_entry(reply, entry, options.claim_idle_ms ? 2 : 0);
    if (options.claim_idle_ms) {
      reply.integer(0);
      reply.integer(0);
    }
    delivery.advance_to(entry.id());
    if (!options.acknowledged) delivery.assign(entry.id(), call.now(), 1);
  };
  const size_t fresh = unread ? delivery.log().scan(*unread, unread_count, deliver) : 0;
  if (!idle.empty() || !options.acknowledged) delivery.mark_active();
  reply.close(entries, idle.size() + fresh);
}

// Has a blocked XREADGROUP look again when a pending entry becomes idle enough to claim.
class ClaimAlarm {
 public:
  explicit ClaimAlarm(Engine& engine) : timer_(engine.scheduler, [this, &engine] { ring(engine); }) {}

  void set(const Call& call, std::string_view key, UnixMs at) {
    db_ = call.db();
    key_ = key;
    timer_.start(at - call.now());
  }

 private:
  // A claim is a write, so it has to wait for the end of a CLIENT PAUSE.
  void ring(Engine& engine) {
    constexpr int64_t kMsUntilNextTry = 10;
    if (engine.upkeep().suspended()) {
      timer_.start(kMsUntilNextTry);
    } else {
      engine.waiters().wake(db_, key_);
    }
  }

  Timer timer_;
  int db_ = 0;
  std::string key_;
};

Status xreadgroup(Call& call) {
  ReadOptions options = RK_TRY(parse_read_options(call, ReadVerb::kReadGroup));
  RK_TRY(refuse_absurd_repeats(call, options.keys));
  for (size_t i = 0; i < options.keys.size(); ++i) {
    if (RK_TRY(call.read<Stream>(options.keys[i]))->content().find_group(*options.group) == nullptr) {
      return no_key_or_group(options.keys[i], *options.group, " in XREADGROUP with GROUP option");
    }
    RK_TRY(parse_group_position(options.ids[i]));
  }

  Results results(call.reply());
  ReadBudget budget(options.limits);
  UnixMs claimable_at = kNever;
  for (size_t i = 0; i < options.keys.size(); ++i) {
    const std::string_view key = options.keys[i];
    auto stream = call.edit<Stream>(key, event::kQuiet).take();
    Delivery delivery(call, stream, key, *options.group, options.consumer);
    budget.turn_to(key);
    if (const StreamId position = *parse_group_position(options.ids[i]); position != kUndelivered) {
      const size_t count = admit_history(budget, delivery, position, options.count);
      if (count == 0 && budget.has_refused()) continue;  // An empty list would say that nothing is pending.
      results.begin_stream(key);
      serve_history(call, delivery, position, count);
      options.claim_idle_ms.reset();  // As in Redis, for the streams that follow too.
      continue;
    }
    const Claimable idle = find_claimable(delivery, options, budget, call.now());
    claimable_at = std::min(claimable_at, idle.next_at);
    const auto unread = range_after(delivery.log(), delivery.group().last_delivered);
    const size_t unread_count =
        unread ? budget.admit_range(delivery.log(), *unread, options.count - idle.entries.size()) : 0;
    if (idle.entries.empty() && unread_count == 0) continue;
    results.begin_stream(key);
    serve_entries(call, delivery, options, idle.entries, unread, unread_count);
  }
  if (!results.empty() || !options.timeout_ms) return results.finish();

  if (claimable_at != kNever && call.may_wait()) {
    call.session().state.get<ClaimAlarm>(call.engine()).set(call, options.keys[0], claimable_at);
  }
  // With no type, so that the stream's deletion ends the wait with an error.
  return call.wait({.keys = options.keys,
                    .timeout_ms = *options.timeout_ms,
                    .group = options.claim_idle_ms ? std::nullopt : options.group});
}

// clang-format off
constexpr Command kCommands[] = {
    {"xread", xread, min_words(4), kRead | kBlocks, {keys_after(use::kRead, "STREAMS", 1, -1, 2)},
     "[COUNT count] [MAXCOUNT count] [MAXSIZE bytes] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
     "Reads the entries after an ID in each stream, perhaps waiting for some.", {.find_keys = find_read_keys}},
    {"xreadgroup", xreadgroup, min_words(7), kWrite | kBlocks | kRewritten, {keys_after(use::kRead, "STREAMS", 4, -1, 2)},
     "GROUP group consumer [COUNT count] [MAXCOUNT count] [MAXSIZE bytes] [BLOCK milliseconds] "
     "[CLAIM min-idle-time] [NOACK] STREAMS key [key ...] id [id ...]",
     "Delivers new or pending entries to a consumer, perhaps waiting for some.", {.find_keys = find_read_keys}},
};
// clang-format on

}  // namespace

void add_read_commands(CommandTable& table) { table.add(Group::kStream, kCommands); }

}  // namespace rk::stream
