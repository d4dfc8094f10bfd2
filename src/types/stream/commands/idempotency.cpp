#include "types/stream/commands/idempotency.hpp"

#include "redkite/engine/command_table.hpp"
#include "types/stream/idempotency_sweeper.hpp"

namespace rk::stream {
namespace {

constexpr Error kNothingToSet{"ERR At least one parameter must be specified"};
constexpr Error kDurationTwice{"ERR IDMP-DURATION specified multiple times"};
constexpr Error kMaxSizeTwice{"ERR IDMP-MAXSIZE specified multiple times"};
constexpr Error kBadDuration{"ERR IDMP-DURATION must be between 1 and 86400 seconds"};
constexpr Error kBadIdmpMaxSize{"ERR IDMP-MAXSIZE must be between 1 and 10000 entries"};

Status xcfgset(Call& call) {
  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), event::kNone));
  if (!stream.exists()) return err::kNoSuchKey;
  std::optional<int64_t> duration;
  std::optional<int64_t> max_size;
  for (Args args(call.args_from(2)); args.more();) {
    if (args.take("IDMP-DURATION", 1)) {
      if (duration) return kDurationTwice;
      duration = RK_TRY(parse_integer(args.next()));
      if (*duration < 1 || *duration > IdempotencyLimits::kLongestDurationS) return kBadDuration;
    } else if (args.take("IDMP-MAXSIZE", 1)) {
      if (max_size) return kMaxSizeTwice;
      max_size = RK_TRY(parse_integer(args.next()));
      if (*max_size < 1 || *max_size > IdempotencyLimits::kLargestSize) return kBadIdmpMaxSize;
    } else {
      return err::kSyntax;
    }
  }
  if (!duration && !max_size) return kNothingToSet;

  const IdempotencyLimits old = stream->content().idempotency.limits();
  const IdempotencyLimits limits{duration.value_or(old.duration_s), max_size.value_or(old.max_size)};
  if (limits != old) stream->change().idempotency.set_limits(limits);
  return call.reply().ok();
}

constexpr Error kNoProducer{"ERR producer ID must be non-empty"};
constexpr Error kNoMessage{"ERR idempotent ID must be non-empty"};
constexpr Error kNoSuchEntry{"ERR No such message in stream"};
constexpr Error kRecordedOtherwise{"ERR IID already exists for this producer with a different stream ID"};

Status xidmprecord(Call& call) {
  const std::string_view producer = call.arg(2);
  const std::string_view message = call.arg(3);
  const StreamId id = RK_TRY(parse_id(call.arg(4)));
  if (producer.empty()) return kNoProducer;
  if (message.empty()) return kNoMessage;
  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), event::kQuiet));
  if (!stream.exists()) return err::kNoSuchKey;
  if (!stream->content().log.find(id)) return kNoSuchEntry;

  const auto recorded = find_message(call, *stream, producer, message);
  if (recorded && recorded != id && !is_replayed(call)) return kRecordedOtherwise;
  if (recorded != id) remember_message(call, stream->change().idempotency, producer, message, id);
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"xcfgset", xcfgset, min_words(2), kWrite | kFast, {key(use::kUpdate)},
     "key [IDMP-DURATION seconds] [IDMP-MAXSIZE count]",
     "Sets how many idempotent IDs a stream keeps, and for how long."},
    {"xidmprecord", xidmprecord, exactly(5), kWrite | kGrows | kFast, {key(use::kUpdate)},
     "key producer message id", "Remembers which idempotent message made an entry."},
};
// clang-format on

}  // namespace

// A replay remembers what the original did: records lapse by the time in the log, and only after the lookup.
std::optional<StreamId> find_message(const Call& call, const Stream& stream, std::string_view producer,
                                     std::string_view message) {
  return stream.content().idempotency.find(producer, message, is_replayed(call) ? 0 : call.now());
}

void remember_message(const Call& call, Idempotency& records, std::string_view producer,
                      std::string_view message, StreamId id) {
  call.engine().feature<IdempotencySweeper>();
  records.sweep(is_replayed(call) ? std::min<uint64_t>(call.now(), id.ms) : call.now());
  records.record(producer, message, id);
  ++records.added;
}

void add_idempotency_commands(CommandTable& table) { table.add(Group::kStream, kCommands); }

}  // namespace rk::stream
