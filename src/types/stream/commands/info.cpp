// Looking into a stream: XPENDING and XINFO.
#include "redkite/engine/command_table.hpp"
#include "types/stream/commands/delivery.hpp"

namespace rk::stream {
namespace {

std::string_view owner_name(const ConsumerGroup& group, const PendingEntry& entry) {
  return entry.released() ? "" : std::string_view(group.consumer(entry.owner).name);
}

int64_t ms_since(UnixMs then, UnixMs now) { return std::max<int64_t>(now - then, 0); }

// Visits a group's pending entries from `first`, or only one consumer's, until `visit` returns false.
void visit_pending(const ConsumerGroup& group, const Consumer* consumer, StreamId first,
                   FunctionRef<bool(const PendingEntry&)> visit) {
  if (consumer == nullptr) {
    auto entry = group.pending().lower_bound(first);
    while (entry != group.pending().end() && visit(*entry)) ++entry;
  } else {
    auto id = consumer->pending.lower_bound(first);
    while (id != consumer->pending.end() && visit(*group.find_pending(*id))) ++id;
  }
}

Ok reply_pending_summary(Reply& reply, const ConsumerGroup& group) {
  reply.array(4);
  reply.integer(group.pending().size());
  if (group.pending().empty()) {
    reply.null();
    reply.null();
    return reply.null_array();
  }
  reply_id(reply, group.pending().front().id);
  reply_id(reply, group.pending().back().id);
  const Reply::Open owners = reply.open();
  size_t count = 0;
  for (const auto& [name, number] : group.consumer_numbers()) {
    const size_t owned = group.consumer(number).pending.size();
    if (owned == 0) continue;
    reply.array_of(name, NumberText(owned).view());
    ++count;
  }
  return reply.close(owners, count);
}

struct PendingQuery {
  int64_t min_idle_ms = 0;
  IdRange range;
  int64_t count = 0;
  std::optional<std::string_view> consumer;
};

// [IDLE min-idle-time] start end count [consumer]
Result<PendingQuery> parse_pending_query(Args args) {
  if (args.remaining() < 3 || args.remaining() > 6) return err::kSyntax;
  PendingQuery query;
  if (args.take("IDLE")) query.min_idle_ms = RK_TRY(parse_integer(args.next()));
  if (args.remaining() < 3) return err::kSyntax;
  const Argv bounds = args.next(2);
  query.count = RK_TRY(parse_integer(args.next()));
  query.range = RK_TRY(parse_range(bounds[0], bounds[1]));
  if (args.more()) query.consumer = args.next();
  return query;
}

Status xpending(Call& call) {
  std::optional<PendingQuery> query;
  if (call.arg_count() > 3) query = RK_TRY(parse_pending_query(Args(call.args_from(3))));
  const ConsumerGroup* group = RK_TRY(call.read<Stream>(call.arg(1)))->content().find_group(call.arg(2));
  if (group == nullptr) return no_key_or_group(call.arg(1), call.arg(2));
  Reply& reply = call.reply();
  if (!query) return reply_pending_summary(reply, *group);

  const Consumer* consumer = query->consumer ? group->find_consumer(*query->consumer) : nullptr;
  if (query->consumer && consumer == nullptr) return reply.array(0);
  // The usual answer to a search for stuck entries, and the longest idle one settles it.
  if (group->claim_order().empty() ||
      !has_idled(*group->find_pending(group->claim_order().front().id), query->min_idle_ms, call.now()))
    return reply.array(0);
  const Reply::Open rows = reply.open();
  int64_t count = 0;
  visit_pending(*group, consumer, query->range.first, [&](const PendingEntry& entry) {
    if (count >= query->count || entry.id > query->range.last) return false;
    if (!has_idled(entry, query->min_idle_ms, call.now())) return true;
    const int64_t idle_ms = entry.released() ? -1 : ms_since(entry.delivered_at, call.now());
    reply.array_of(StreamIdText(entry.id).view(), owner_name(*group, entry), idle_ms, entry.deliveries);
    ++count;
    return true;
  });
  return reply.close(rows, count);
}

Result<const StreamContent*> read_existing(Call& call) {
  const auto stream = RK_TRY(call.read<Stream>(call.arg(2)));
  if (!stream.exists()) return err::kNoSuchKey;
  return &stream->content();
}

Status xinfo_consumers(Call& call) {
  const ConsumerGroup* group = RK_TRY(read_existing(call))->find_group(call.arg(3));
  if (group == nullptr) return no_such_group(call.arg(2), call.arg(3));
  Reply& reply = call.reply();
  reply.array(group->consumer_numbers().size());
  for (const auto& [name, number] : group->consumer_numbers()) {
    const Consumer& consumer = group->consumer(number);
    reply.map(4);
    reply.field("name", name);
    reply.field("pending", consumer.pending.size());
    reply.field("idle", ms_since(consumer.seen_at, call.now()));
    reply.field("inactive",
                consumer.active_at == Consumer::kNeverActive ? -1 : ms_since(consumer.active_at, call.now()));
  }
  return kOk;
}

// Three fields.
void reply_progress(Reply& reply, const StreamContent& stream, const ConsumerGroup& group) {
  reply.field("last-delivered-id", StreamIdText(group.last_delivered).view());
  reply.field("entries-read", group.entries_read);
  reply.field("lag", stream.lag(group));
}

Status xinfo_groups(Call& call) {
  const StreamContent& stream = *RK_TRY(read_existing(call));
  Reply& reply = call.reply();
  reply.array(stream.groups.size());
  for (const auto& [name, group] : stream.groups) {
    reply.map(6);
    reply.field("name", name);
    reply.field("consumers", group.consumer_numbers().size());
    reply.field("pending", group.pending().size());
    reply_progress(reply, stream, group);
  }
  return kOk;
}

constexpr size_t kCounterFields = 13;

void reply_counters(Reply& reply, const StreamContent& stream, UnixMs now) {
  const Idempotency& idempotency = stream.idempotency;
  const Idempotency::Census tracked = idempotency.census(now);
  reply.field("length", stream.log.size());
  reply.field("radix-tree-keys", stream.log.block_count());
  reply.field("radix-tree-nodes", stream.log.block_count() + 1);  // The blocks and their index.
  reply.field("last-generated-id", StreamIdText(stream.last_id).view());
  reply.field("max-deleted-entry-id", StreamIdText(stream.max_deleted_id).view());
  reply.field("entries-added", stream.entries_added);
  reply.field("recorded-first-entry-id", StreamIdText(stream.first_id()).view());
  reply.field("idmp-duration", idempotency.limits().duration_s);
  reply.field("idmp-maxsize", idempotency.limits().max_size);
  reply.field("pids-tracked", tracked.producers);
  reply.field("iids-tracked", tracked.messages);
  reply.field("iids-added", idempotency.added);
  reply.field("iids-duplicates", idempotency.duplicates);
}

// One field. Only the group's own list names each owner.
void reply_pending_list(Reply& reply, const ConsumerGroup& group, const Consumer* consumer, size_t count) {
  size_t left = std::min(count, consumer == nullptr ? group.pending().size() : consumer->pending.size());
  reply.bulk("pending");
  reply.array(left);
  visit_pending(group, consumer, {}, [&](const PendingEntry& entry) {
    reply.array(consumer == nullptr ? 4 : 3);
    reply_id(reply, entry.id);
    if (consumer == nullptr) reply.bulk(owner_name(group, entry));
    reply.integer(entry.delivered_at);
    reply.integer(entry.deliveries);
    return --left > 0;
  });
}

void reply_full_group(Reply& reply, const StreamContent& stream, std::string_view name,
                      const ConsumerGroup& group, size_t count) {
  reply.map(8);
  reply.field("name", name);
  reply_progress(reply, stream, group);
  reply.field("pel-count", group.pending().size());
  reply.field("nacked-count", group.released_count());
  reply_pending_list(reply, group, nullptr, count);
  reply.bulk("consumers");
  reply.array(group.consumer_numbers().size());
  for (const auto& [consumer_name, number] : group.consumer_numbers()) {
    const Consumer& consumer = group.consumer(number);
    reply.map(5);
    reply.field("name", consumer_name);
    reply.field("seen-time", consumer.seen_at);
    reply.field("active-time", consumer.active_at);
    reply.field("pel-count", consumer.pending.size());
    reply_pending_list(reply, group, &consumer, count);
  }
}

// FULL [COUNT count]. Gives the most items to show in each list.
Result<size_t> parse_full_options(const Call& call) {
  constexpr size_t kDefaultCount = 10;
  Args args(call.args_from(3));
  if (!args.take("FULL")) return too_many_arguments(call);
  if (!args.more()) return kDefaultCount;
  if (args.remaining() != 2 || !args.take("COUNT")) return too_many_arguments(call);
  const int64_t count = RK_TRY(parse_integer(args.next()));
  return count < 0 ? kDefaultCount : count == 0 ? SIZE_MAX : count;
}

Status xinfo_stream(Call& call) {
  const StreamContent& stream = *RK_TRY(read_existing(call));
  Reply& reply = call.reply();
  if (call.arg_count() == 3) {
    reply.map(kCounterFields + 3);
    reply_counters(reply, stream, call.now());
    reply.field("groups", stream.groups.size());
    reply.bulk("first-entry");
    if (stream.log.empty()) {
      reply.null();
    } else {
      reply_entry(reply, stream.log.front());
    }
    reply.bulk("last-entry");
    return stream.log.empty() ? reply.null() : reply_entry(reply, stream.log.back());
  }

  const size_t count = RK_TRY(parse_full_options(call));
  reply.map(kCounterFields + 2);
  reply_counters(reply, stream, call.now());
  reply.bulk("entries");
  reply_range(reply, stream.log, {}, count);
  reply.bulk("groups");
  reply.array(stream.groups.size());
  for (const auto& [name, group] : stream.groups) reply_full_group(reply, stream, name, group, count);
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"xpending", xpending, min_words(3), kRead, {key(use::kRead)},
     "key group [[IDLE min-idle-time] start end count [consumer]]", "Sums up, or lists, a group's pending entries.",
     {.tips = tips::kVaries}},
    {"xinfo", nullptr, min_words(2), 0, {}, "", "Describes a stream and its readers."},
    {"xinfo|stream", xinfo_stream, min_words(3), kRead, {key(use::kRead, 2)},
     "key [FULL [COUNT count]]", "Describes a stream."},
    {"xinfo|groups", xinfo_groups, exactly(3), kRead, {key(use::kRead, 2)}, "key", "Describes a stream's groups."},
    {"xinfo|consumers", xinfo_consumers, exactly(4), kRead, {key(use::kRead, 2)},
     "key group", "Describes a group's consumers.", {.tips = tips::kVaries}},
    {"xinfo|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void add_info_commands(CommandTable& table) { table.add(Group::kStream, kCommands); }

}  // namespace rk::stream
