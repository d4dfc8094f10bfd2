// XGROUP: creating and removing groups and consumers.
#include "redkite/engine/command_table.hpp"
#include "types/stream/commands/delivery.hpp"

namespace rk::stream {
namespace {

constexpr Event kCreate{"xgroup-create", kStreamEvents, /*quiet=*/true};
constexpr Event kCreateWithStream{"xgroup-create", kStreamEvents};
constexpr Event kSetId{"xgroup-setid", kStreamEvents, /*quiet=*/true};
constexpr Event kDestroy{"xgroup-destroy", kStreamEvents, /*quiet=*/true};
constexpr Event kDeleteConsumer{"xgroup-delconsumer", kStreamEvents, /*quiet=*/true};

constexpr Error kNoStream{
    "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use the "
    "MKSTREAM option to create an empty stream automatically."};
constexpr Error kGroupExists{"BUSYGROUP Consumer Group name already exists"};
constexpr Error kBadEntriesRead{"ERR value for ENTRIESREAD must be positive or -1"};

struct GroupOptions {
  bool make_stream = false;
  int64_t entries_read = -1;
};

// [MKSTREAM] [ENTRIESREAD count]
enum class GroupVerb { kCreate, kSetId };

Result<GroupOptions> parse_group_options(const Call& call, GroupVerb verb) {
  GroupOptions options;
  for (Args args(call.args_from(5)); args.more();) {
    if (verb == GroupVerb::kCreate && args.take("MKSTREAM")) {
      options.make_stream = true;
    } else if (args.take("ENTRIESREAD", 1)) {
      options.entries_read = RK_TRY(parse_integer(args.next()));
      if (options.entries_read < -1) return kBadEntriesRead;
    } else {
      return too_many_arguments(call);
    }
  }
  return options;
}

void place_group(StreamContent& content, std::string_view name, StreamId id, const GroupOptions& options) {
  ConsumerGroup& group = content.groups[std::string(name)];
  group.last_delivered = id;
  group.entries_read.reset();
  if (options.entries_read >= 0)
    group.entries_read = std::min<uint64_t>(options.entries_read, content.entries_added);
}

Result<Edit<Stream>> edit_stream_with_group(Call& call, const Event& event) {
  auto stream = RK_TRY(call.edit<Stream>(call.arg(2), event));
  if (!stream.exists()) return kNoStream;
  if (stream->content().find_group(call.arg(3)) == nullptr) return no_such_group(call.arg(2), call.arg(3));
  return stream;
}

Status create_group(Call& call) {
  const GroupOptions options = RK_TRY(parse_group_options(call, GroupVerb::kCreate));
  auto stream = RK_TRY(call.edit<Stream>(call.arg(2), kCreate));
  if (!stream.exists() && !options.make_stream) return kNoStream;
  if (call.arg_count() > 8) return too_many_arguments(call);
  const StreamId id = call.arg(4) == "$" ? stream->content().last_id : RK_TRY(parse_id(call.arg(4)));
  if (stream->content().find_group(call.arg(3)) != nullptr) return kGroupExists;
  if (!stream.exists()) stream.announce_as(kCreateWithStream);
  place_group(stream.exists() ? stream->change() : create(call, *stream), call.arg(3), id, options);
  return call.reply().ok();
}

Status set_group_id(Call& call) {
  const GroupOptions options = RK_TRY(parse_group_options(call, GroupVerb::kSetId));
  auto stream = RK_TRY(edit_stream_with_group(call, kSetId));
  if (call.arg_count() > 7) return too_many_arguments(call);
  const StreamId id = call.arg(4) == "$" ? stream->content().last_id : RK_TRY(parse_bound(call.arg(4)));
  place_group(stream->change(), call.arg(3), id, options);
  return call.reply().ok();
}

Status destroy_group(Call& call) {
  auto stream = RK_TRY(call.edit<Stream>(call.arg(2), kDestroy));
  if (!stream.exists()) return kNoStream;
  if (stream->content().find_group(call.arg(3)) == nullptr) return call.reply().integer(0);
  stream->change().erase_group(call.arg(3));
  wake_readers(call, call.arg(2));
  return call.reply().integer(1);
}

Status create_consumer(Call& call) {
  auto stream = RK_TRY(edit_stream_with_group(call, kCreateConsumer));
  if (stream->content().find_group(call.arg(3))->find_consumer(call.arg(4)) != nullptr)
    return call.reply().integer(0);
  stream->change_group(call.arg(3)).add_consumer(call.arg(4), call.now());
  return call.reply().integer(1);
}

Status delete_consumer(Call& call) {
  auto stream = RK_TRY(edit_stream_with_group(call, kDeleteConsumer));
  const Consumer* consumer = stream->content().find_group(call.arg(3))->find_consumer(call.arg(4));
  if (consumer == nullptr) return call.reply().integer(0);
  const size_t pending = consumer->pending.size();
  stream->change_group(call.arg(3)).erase_consumer(consumer->number);
  return call.reply().integer(pending);
}

// clang-format off
constexpr Command kCommands[] = {
    {"xgroup", nullptr, min_words(2), 0, {}, "", "Manages a stream's consumer groups."},
    {"xgroup|create", create_group, min_words(5), kWrite | kGrows, {key(use::kInsert, 2)},
     "key group id|$ [MKSTREAM] [ENTRIESREAD count]", "Creates a consumer group that starts after an ID."},
    {"xgroup|setid", set_group_id, min_words(5), kWrite, {key(use::kUpdate, 2)},
     "key group id|$ [ENTRIESREAD count]", "Sets the ID after which a group reads next."},
    {"xgroup|destroy", destroy_group, exactly(4), kWrite, {key(use::kRemove, 2)}, "key group", "Removes a group."},
    {"xgroup|createconsumer", create_consumer, exactly(5), kWrite | kGrows, {key(use::kInsert, 2)},
     "key group consumer", "Adds a consumer to a group."},
    {"xgroup|delconsumer", delete_consumer, exactly(5), kWrite, {key(use::kRemove, 2)},
     "key group consumer", "Removes a consumer and its pending entries."},
    {"xgroup|help", help, exactly(2), kAnyTime, {}, "", "Lists these subcommands."},
};
// clang-format on

}  // namespace

void add_group_commands(CommandTable& table) { table.add(Group::kStream, kCommands); }

}  // namespace rk::stream
