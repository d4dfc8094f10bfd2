// Counting, listing and deleting entries.
#include "redkite/engine/command_table.hpp"
#include "types/stream/commands/common.hpp"

namespace rk::stream {
namespace {

constexpr Event kXdel{"xdel", kStreamEvents};

constexpr Error kBadIdCount{"ERR Number of IDs must be a positive integer"};
constexpr Error kTooFewIds{"ERR The `numids` parameter must match the number of arguments"};

Status xlen(Call& call) { return call.reply().integer(RK_TRY(call.read<Stream>(call.arg(1)))->size()); }

template <bool kBackwards>
Status xrange(Call& call) {
  const IdRange range = RK_TRY(parse_range(call.arg(kBackwards ? 3 : 2), call.arg(kBackwards ? 2 : 3)));
  int64_t count = INT64_MAX;
  for (Args args(call.args_from(4)); args.more();) {
    if (!args.take("COUNT", 1)) return err::kSyntax;
    count = RK_TRY(parse_integer(args.next()));
  }
  const auto stream = RK_TRY(call.read<Stream>(call.arg(1)));
  if (!stream.exists()) return call.reply().array(0);
  if (count <= 0) return call.reply().null_array();
  return reply_range(call.reply(), stream->content().log, range, count, kBackwards);
}

bool erase_entry(Edit<Stream>& stream, StreamId id) {
  if (!stream->content().log.find(id)) return false;
  stream.announce_as(kXdel);
  stream->change().erase(id);
  return true;
}

Status xdel(Call& call) {
  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), kXdel));
  if (!stream.exists()) return call.reply().integer(0);
  RK_TRY(check_ids(call.args_from(2)));
  int64_t erased = 0;
  for (const std::string_view id : call.args_from(2)) erased += erase_entry(stream, checked_id(id)) ? 1 : 0;
  return call.reply().integer(erased);
}

enum Outcome { kNotFound = -1, kDeleted = 1, kStillNeeded = 2 };

struct DeleteOptions {
  std::optional<References> references;
  Argv ids;
};

// [KEEPREF | DELREF | ACKED] IDS numids id [id ...]
Result<DeleteOptions> parse_delete_options(Args args) {
  DeleteOptions options;
  while (args.more()) {
    if (take_references(args, options.references)) continue;
    if (!args.take("IDS", 1)) return err::kSyntax;
    const size_t count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadIdCount));
    if (count > args.remaining()) return kTooFewIds;
    options.ids = args.next(count);
  }
  if (options.ids.empty()) return err::kSyntax;
  return options;
}

Ok reply_none_found(Reply& reply, size_t count) {
  reply.array(count);
  for (; count > 0; --count) reply.integer(kNotFound);
  return kOk;
}

Outcome erase_entry(Edit<Stream>& stream, StreamId id, std::optional<References> references) {
  const StreamContent& content = stream->content();
  if (references == References::kRespect && content.is_needed(id)) return kStillNeeded;
  const auto has_it_pending = [id](const auto& named) { return named.second.pending().contains(id); };
  if (references == References::kDelete && std::ranges::any_of(content.groups, has_it_pending)) {
    stream->change().erase_references(id);
  }
  return erase_entry(stream, id) ? kDeleted : kNotFound;
}

Status xdelex(Call& call) {
  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), event::kQuiet));
  const auto [references, ids] = RK_TRY(parse_delete_options(Args(call.args_from(2))));
  if (!stream.exists()) return reply_none_found(call.reply(), ids.size());
  RK_TRY(check_ids(ids));
  call.reply().array(ids.size());
  for (const std::string_view id : ids) call.reply().integer(erase_entry(stream, checked_id(id), references));
  return kOk;
}

Status xackdel(Call& call) {
  auto stream = RK_TRY(edit_as_reader(call, call.arg(1)));
  const auto [references, ids] = RK_TRY(parse_delete_options(Args(call.args_from(3))));
  const ConsumerGroup* group = stream->content().find_group(call.arg(2));
  if (group == nullptr) return reply_none_found(call.reply(), ids.size());
  RK_TRY(check_ids(ids));
  call.reply().array(ids.size());
  for (const std::string_view word : ids) {
    const StreamId id = checked_id(word);
    if (!group->pending().contains(id)) {
      call.reply().integer(kNotFound);
      continue;
    }
    stream->change_group(call.arg(2)).erase_pending(id);
    call.reply().integer(erase_entry(stream, id, references) == kStillNeeded ? kStillNeeded : kDeleted);
  }
  return kOk;
}

// clang-format off
constexpr Command kCommands[] = {
    {"xlen", xlen, exactly(2), kRead | kFast, {key(use::kPeek)}, "key", "Counts a stream's entries."},
    {"xrange", xrange<false>, min_words(4), kRead, {key(use::kRead)},
     "key start end [COUNT count]", "Lists the entries between two IDs."},
    {"xrevrange", xrange<true>, min_words(4), kRead, {key(use::kRead)},
     "key end start [COUNT count]", "Lists the entries between two IDs, newest first."},
    {"xdel", xdel, min_words(3), kWrite | kFast, {key(use::kRemove)}, "key id [id ...]", "Deletes entries."},
    {"xdelex", xdelex, min_words(5), kWrite | kFast, {key(use::kRemove)},
     "key [KEEPREF | DELREF | ACKED] IDS numids id [id ...]",
     "Deletes entries, with a choice of how to treat pending ones."},
    {"xackdel", xackdel, min_words(6), kWrite | kFast, {key(use::kUpdate | use::kDeletes)},
     "key group [KEEPREF | DELREF | ACKED] IDS numids id [id ...]", "Acknowledges entries and deletes them."},
};
// clang-format on

}  // namespace

void add_entry_commands(CommandTable& table) { table.add(Group::kStream, kCommands); }

}  // namespace rk::stream
