// What becomes of delivered entries: they are acknowledged, released or claimed.
#include "redkite/engine/command_table.hpp"
#include "types/stream/commands/delivery.hpp"

namespace rk::stream {
namespace {

Status xack(Call& call) {
  auto stream = RK_TRY(edit_as_reader(call, call.arg(1)));
  const ConsumerGroup* group = stream->content().find_group(call.arg(2));
  if (group == nullptr) return call.reply().integer(0);
  RK_TRY(check_ids(call.args_from(3)));
  int64_t acknowledged = 0;
  for (const std::string_view word : call.args_from(3)) {
    const StreamId id = checked_id(word);
    if (!group->pending().contains(id)) continue;
    stream->change_group(call.arg(2)).erase_pending(id);
    ++acknowledged;
  }
  return call.reply().integer(acknowledged);
}

constexpr Error kBadMode{"ERR mode must be SILENT, FAIL, or FATAL"};
constexpr Error kNoIds{"ERR syntax error, expected IDS keyword"};
constexpr Error kBadNumids{"ERR numids must be a positive integer"};
constexpr Error kFewerThanNumids{"ERR number of IDs doesn't match numids"};
constexpr Error kNegativeRetries{"ERR Invalid RETRYCOUNT value, must be >= 0"};

struct ReleaseOptions {
  uint64_t deliveries_after(uint64_t before) const {
    return deliveries ? *deliveries : before - (uncounted && before > 0 ? 1 : 0);
  }

  bool uncounted = false;
  std::optional<int64_t> deliveries;
  bool force = false;
  Argv ids;
};

// SILENT|FAIL|FATAL IDS numids id [id ...] [RETRYCOUNT count] [FORCE]
Result<ReleaseOptions> parse_release_options(Args args) {
  ReleaseOptions options;
  if (args.take("SILENT")) {
    options.uncounted = true;
  } else if (args.take("FATAL")) {
    options.deliveries = kMostDeliveries;
  } else if (!args.take("FAIL")) {
    return kBadMode;
  }
  while (args.more()) {
    if (args.take("IDS", 1)) {
      const size_t count = RK_TRY(parse_integer_between(args.next(), 1, INT32_MAX, kBadNumids));
      if (count > args.remaining()) return kFewerThanNumids;
      options.ids = args.next(count);
    } else if (args.take("RETRYCOUNT", 1)) {
      options.deliveries = RK_TRY(parse_integer(args.next()));
      if (*options.deliveries < 0) return kNegativeRetries;
    } else if (args.take("FORCE")) {
      options.force = true;
    } else {
      return fail("ERR Unrecognized XNACK option '{}'", args.next());
    }
  }
  if (options.ids.empty()) return kNoIds;
  RK_TRY(check_ids(options.ids));
  return options;
}

Status xnack(Call& call) {
  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), event::kQuiet));
  const ConsumerGroup* group = stream->content().find_group(call.arg(2));
  if (group == nullptr) return no_key_or_group(call.arg(1), call.arg(2));
  const ReleaseOptions options = RK_TRY(parse_release_options(Args(call.args_from(3))));
  int64_t released = 0;
  for (const std::string_view word : options.ids) {
    const StreamId id = checked_id(word);
    const PendingEntry* pending = group->find_pending(id);
    if (pending == nullptr && !(options.force && stream->content().log.find(id))) continue;
    const uint64_t deliveries = options.deliveries_after(pending == nullptr ? 0 : pending->deliveries);
    stream->change_group(call.arg(2)).set_pending({.id = id, .deliveries = deliveries});
    ++released;
  }
  if (released > 0) wake_readers(call, call.arg(1));
  return call.reply().integer(released);
}

constexpr Error kBadClaimIdle{"ERR Invalid min-idle-time argument for XCLAIM"};
constexpr Error kBadIdleOption{"ERR Invalid IDLE option argument for XCLAIM"};
constexpr Error kBadTimeOption{"ERR Invalid TIME option argument for XCLAIM"};
constexpr Error kBadRetryOption{"ERR Invalid RETRYCOUNT option argument for XCLAIM"};

struct ClaimOptions {
  int64_t min_idle_ms = 0;
  UnixMs delivered_at = 0;
  int64_t deliveries = -1;  // Negative: count this one, unless `just_id`.
  bool force = false;
  bool just_id = false;
  StreamId last_id;
  Argv ids;
};

// min-idle-time id [id ...] [IDLE ms] [TIME unix-ms] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID id]
Result<ClaimOptions> parse_claim_options(Args args, UnixMs now) {
  ClaimOptions options{.min_idle_ms = RK_TRY(parse_integer(args.next(), kBadClaimIdle)), .delivered_at = now};
  const Argv rest = args.rest();
  options.ids =
      args.next(std::ranges::find_if(rest, [](auto word) { return !StreamId::parse(word); }) - rest.begin());
  const auto past_or_now = [now](UnixMs time) { return time < 0 || time > now ? now : time; };
  while (args.more()) {
    if (args.take("FORCE")) {
      options.force = true;
    } else if (args.take("JUSTID")) {
      options.just_id = true;
    } else if (args.take("IDLE", 1)) {
      const int64_t idle_ms = RK_TRY(parse_integer(args.next(), kBadIdleOption));
      options.delivered_at = past_or_now(now - std::max<int64_t>(idle_ms, 0));
    } else if (args.take("TIME", 1)) {
      options.delivered_at = past_or_now(RK_TRY(parse_integer(args.next(), kBadTimeOption)));
    } else if (args.take("RETRYCOUNT", 1)) {
      options.deliveries = RK_TRY(parse_integer(args.next(), kBadRetryOption));
    } else if (args.take("LASTID", 1)) {
      options.last_id = RK_TRY(parse_id(args.next()));
    } else {
      return fail("ERR Unrecognized XCLAIM option '{}'", args.next());
    }
  }
  return options;
}

void claim(Delivery& delivery, const PendingEntry& entry, const ClaimOptions& options) {
  const uint64_t counted = options.just_id ? entry.deliveries : one_more_delivery(entry);
  delivery.assign(entry.id, options.delivered_at, options.deliveries >= 0 ? options.deliveries : counted);
  delivery.mark_active();
}

Ok reply_claimed(Reply& reply, std::span<const StreamEntry> entries, const ClaimOptions& options) {
  reply.array(entries.size());
  for (const StreamEntry& entry : entries) {
    if (options.just_id) {
      reply_id(reply, entry.id());
    } else {
      reply_entry(reply, entry);
    }
  }
  return kOk;
}

Status xclaim(Call& call) {
  auto stream = RK_TRY(edit_as_reader(call, call.arg(1)));
  if (stream->content().find_group(call.arg(2)) == nullptr) return no_key_or_group(call.arg(1), call.arg(2));
  const ClaimOptions options = RK_TRY(parse_claim_options(Args(call.args_from(4)), call.now()));

  Delivery delivery(call, stream, call.arg(1), call.arg(2), call.arg(3));
  if (options.last_id > delivery.group().last_delivered) delivery.skip_to(options.last_id);
  std::vector<StreamEntry> claimed;
  for (const std::string_view word : options.ids) {
    const StreamId id = checked_id(word);
    const PendingEntry* pending = delivery.group().find_pending(id);
    const auto entry = delivery.log().find(id);
    if (!entry) {
      if (pending != nullptr) delivery.drop(id);
    } else if (pending == nullptr ? options.force : has_idled(*pending, options.min_idle_ms, call.now())) {
      claim(delivery, pending == nullptr ? PendingEntry{.id = id, .deliveries = 1} : *pending, options);
      claimed.push_back(*entry);
    }
  }
  // IDLE, TIME and FORCE can bring forward what a blocked XREADGROUP CLAIM waits for.
  if (!claimed.empty()) wake_readers(call, call.arg(1));
  return reply_claimed(call.reply(), claimed, options);
}

constexpr Error kBadAutoClaimIdle{"ERR Invalid min-idle-time argument for XAUTOCLAIM"};
constexpr Error kBadCount{"ERR COUNT must be > 0"};

Status xautoclaim(Call& call) {
  constexpr size_t kLooksPerClaim = 10;
  ClaimOptions options{.min_idle_ms = RK_TRY(parse_integer(call.arg(4), kBadAutoClaimIdle)),
                       .delivered_at = call.now()};
  const StreamId start = RK_TRY(parse_range_start(call.arg(5)));
  size_t count = 100;
  for (Args args(call.args_from(6)); args.more();) {
    if (args.take("COUNT", 1)) {
      count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX / 16, kBadCount));
    } else if (args.take("JUSTID")) {
      options.just_id = true;
    } else {
      return err::kSyntax;
    }
  }
  auto stream = RK_TRY(edit_as_reader(call, call.arg(1)));
  if (stream->content().find_group(call.arg(2)) == nullptr) return no_key_or_group(call.arg(1), call.arg(2));

  Delivery delivery(call, stream, call.arg(1), call.arg(2), call.arg(3));
  const auto& pending = delivery.group().pending();
  std::vector<StreamEntry> claimed;
  std::vector<StreamId> gone;
  auto next = pending.lower_bound(start);
  for (size_t looks = count * kLooksPerClaim;
       next != pending.end() && looks > 0 && claimed.size() + gone.size() < count; --looks, ++next) {
    if (const auto entry = delivery.log().find(next->id); !entry) {
      gone.push_back(next->id);
    } else if (has_idled(*next, options.min_idle_ms, call.now())) {
      claimed.push_back(*entry);
    }
  }
  const StreamId cursor = next == pending.end() ? StreamId{} : next->id;
  for (const StreamEntry& entry : claimed) claim(delivery, *pending.find(entry.id()), options);
  for (const StreamId id : gone) delivery.drop(id);

  Reply& reply = call.reply();
  reply.array(3);
  reply_id(reply, cursor);
  reply_claimed(reply, claimed, options);
  reply.array(gone.size());
  for (const StreamId id : gone) reply_id(reply, id);
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"xack", xack, min_words(4), kWrite | kFast, {key(use::kUpdate)},
     "key group id [id ...]", "Takes entries off a group's pending list."},
    {"xnack", xnack, min_words(7), kWrite | kFast, {key(use::kUpdate)},
     "key group SILENT|FAIL|FATAL IDS numids id [id ...] [RETRYCOUNT count] [FORCE]",
     "Releases pending entries, for any consumer to claim at once."},
    {"xclaim", xclaim, min_words(6), kWrite | kFast | kRewritten, {key(use::kUpdate)},
     "key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] "
     "[FORCE] [JUSTID] [LASTID id]",
     "Hands the named pending entries to a consumer.", {.tips = tips::kVaries}},
    {"xautoclaim", xautoclaim, min_words(6), kWrite | kFast | kRewritten, {key(use::kRemove)},
     "key group consumer min-idle-time start [COUNT count] [JUSTID]",
     "Hands idle pending entries to a consumer.", {.tips = tips::kVaries}},
};
// clang-format on

}  // namespace

void add_pending_commands(CommandTable& table) { table.add(Group::kStream, kCommands); }

}  // namespace rk::stream
