// Adding entries, and what governs it: the last ID and trimming.
#include "redkite/base/memory/scratch.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/stream/commands/idempotency.hpp"
#include "types/stream/commands/trim.hpp"
#include "types/stream/settings.hpp"

namespace rk::stream {
namespace {

constexpr Event kXadd{"xadd", kStreamEvents};
constexpr Event kXsetid{"xsetid", kStreamEvents, /*quiet=*/true};

constexpr Error kNoFields{"ERR wrong number of arguments for 'xadd' command"};
constexpr Error kZeroId{"ERR The ID specified in XADD must be greater than 0-0"};
constexpr Error kIdTooSmall{
    "ERR The ID specified in XADD is equal or smaller than the target stream top item"};
constexpr Error kIdsExhausted{"ERR The stream has exhausted the last possible ID, unable to add more items"};
constexpr Error kTooLarge{"ERR Elements are too large to be stored"};
constexpr Error kIdmpTwice{"ERR syntax error, IDMP/IDMPAUTO specified multiple times"};
constexpr Error kIdmpWithId{"ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs"};
constexpr Error kIdmpNoProducer{"ERR syntax error, IDMP requires a non-empty producer ID"};
constexpr Error kIdmpAutoNoProducer{"ERR syntax error, IDMPAUTO requires a non-empty producer ID"};
constexpr Error kIdmpNoMessage{"ERR syntax error, IDMP requires a non-empty idempotent ID"};

struct AddOptions {
  bool is_idempotent() const { return !producer.empty(); }

  TrimOptions trim;
  bool may_create = true;
  std::string_view producer;
  std::string message;  // Empty for IDMPAUTO, until the fields are known.
  std::optional<uint64_t> ms;
  std::optional<uint64_t> seq;
  StreamFields fields;
};

Result<bool> take_idempotency(Args& args, AddOptions& options) {
  const bool automatic = args.take("IDMPAUTO", 1);
  if (!automatic && !args.take("IDMP", 2)) return false;
  if (options.is_idempotent()) return kIdmpTwice;
  options.producer = args.next();
  if (options.producer.empty()) return automatic ? kIdmpAutoNoProducer : kIdmpNoProducer;
  if (automatic) return true;
  options.message = args.next();
  if (options.message.empty()) return kIdmpNoMessage;
  return true;
}

// ms | ms-seq | ms-*
Status parse_new_id(std::string_view text, AddOptions& options) {
  const bool seq_is_ours = text.ends_with("-*") && text.find('-') == text.size() - 2;
  const StreamId id = RK_TRY(parse_id(seq_is_ours ? text.substr(0, text.size() - 2) : text));
  options.ms = id.ms;
  if (!seq_is_ours) options.seq = id.seq;
  return kOk;
}

// [NOMKSTREAM] [trim options] [IDMPAUTO producer | IDMP producer message]
// *|id field value [field value ...]
Status parse_add_options(const Call& call, AddOptions& options) {
  Args args(call.args_from(2));
  while (args.more() && !args.take("*")) {
    if (args.take("NOMKSTREAM")) {
      options.may_create = false;
    } else if (!RK_TRY(options.trim.take(args)) && !RK_TRY(take_idempotency(args, options))) {
      RK_TRY(parse_new_id(args.next(), options));
      if (options.is_idempotent() && !is_replayed(call)) return kIdmpWithId;
      break;
    }
  }
  RK_TRY(options.trim.validate(call, Trimming::kOptional));
  options.fields = args.rest();
  if (options.fields.empty() || options.fields.size() % 2 != 0) return kNoFields;
  if (options.ms == 0 && options.seq == 0) return kZeroId;
  if (options.is_idempotent() && options.message.empty()) options.message = message_id_of(options.fields);
  return kOk;
}

Result<StreamId> choose_id(const AddOptions& options, StreamId last, UnixMs now) {
  const auto next = last.next();
  if (!next) return kIdsExhausted;
  if (!options.ms) return std::max(*next, StreamId{static_cast<uint64_t>(now)});
  const StreamId id{*options.ms, options.seq.value_or(*options.ms == last.ms ? next->seq : 0)};
  if (id <= last) return kIdTooSmall;
  return id;
}

bool is_too_large(StreamFields fields) {
  size_t bytes = 0;
  for (const std::string_view text : fields) bytes += text.size();
  return bytes > StreamBlock::kMaxBytes;
}

// Reused, so that replicating XADD does not allocate.
std::vector<std::string_view>& start_words(std::initializer_list<std::string_view> first) {
  static std::vector<std::string_view> words;
  return words = first;
}

void replay_entry(Call& call, std::vector<std::string_view>& words, std::string_view id,
                  StreamFields fields) {
  words.push_back(id);
  words.insert(words.end(), fields.begin(), fields.end());
  call.replay_words(words);
  memory::reset_scratch(words);
}

void replay_trim(Call& call, TrimOptions& options, const Stream& stream, Trimmed trimmed) {
  auto& words = start_words({"XTRIM", call.arg(1)});
  options.add_exact_form(stream, trimmed, words);
  call.replay_words(words);
}

// IDMP is left out and recorded apart: a replica that still remembers a lapsed message would drop the entry.
void replay_add(Call& call, AddOptions& options, const Stream& stream, std::string_view id, Trimmed trimmed) {
  auto& words = start_words({"XADD", call.arg(1)});
  if (trimmed.count > 0 && !options.is_idempotent()) options.trim.add_exact_form(stream, trimmed, words);
  replay_entry(call, words, id, options.fields);
  if (!options.is_idempotent()) return;
  call.replay_as("XIDMPRECORD", call.arg(1), options.producer, options.message, id);
  if (trimmed.count > 0) replay_trim(call, options.trim, stream, trimmed);
}

Status answer_duplicate(Call& call, const AddOptions& options, Edit<Stream>& stream, StreamId original) {
  const StreamIdText id(original);
  stream.announce_as(event::kQuiet);
  ++stream->change().idempotency.duplicates;
  if (call.wants_replay()) {
    auto& words = start_words({"XADD", call.arg(1), "IDMP", options.producer, options.message});
    replay_entry(call, words, id, options.fields);
  }
  return call.reply().bulk(id);
}

Status xadd(Call& call) {
  AddOptions options;
  RK_TRY(parse_add_options(call, options));
  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), kXadd));
  if (!stream.exists() && !options.may_create) return call.reply().null();
  if (options.is_idempotent()) {
    const auto original = find_message(call, *stream, options.producer, options.message);
    if (original && (!options.ms || *original == StreamId{*options.ms, options.seq.value_or(0)})) {
      return answer_duplicate(call, options, stream, *original);
    }
    // The log says that this was a duplicate, but its record has lapsed here since.
    const StreamId logged{options.ms.value_or(0), options.seq.value_or(0)};
    if (is_replayed(call) && options.seq && stream.exists() && logged <= stream->content().last_id) {
      return answer_duplicate(call, options, stream, logged);
    }
  }
  const StreamId id = RK_TRY(choose_id(options, stream->content().last_id, call.now()));
  if (is_too_large(options.fields)) return kTooLarge;

  const auto& settings = call.config().of<StreamSettings>();
  StreamContent& content = stream.exists() ? stream->change() : create(call, *stream);
  content.add(
      id, options.fields,
      {static_cast<size_t>(*settings.node_max_bytes), static_cast<size_t>(*settings.node_max_entries)});
  if (options.is_idempotent())
    remember_message(call, content.idempotency, options.producer, options.message, id);
  const Trimmed trimmed = options.trim.apply(*stream);
  if (trimmed.count > 0) stream.then(kXtrim);

  const StreamIdText id_text(id);
  if (call.wants_replay()) replay_add(call, options, *stream, id_text, trimmed);
  return call.reply().bulk(id_text);
}

Status xtrim(Call& call) {
  TrimOptions options;
  for (Args args(call.args_from(2)); args.more();) {
    if (!RK_TRY(options.take(args))) return err::kSyntax;
  }
  RK_TRY(options.validate(call, Trimming::kRequired));
  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), kXtrim));
  const Trimmed trimmed = options.apply(*stream);
  if (trimmed.count > 0 && call.wants_replay()) replay_trim(call, options, *stream, trimmed);
  return call.reply().integer(trimmed.count);
}

constexpr Error kNegativeAdded{"ERR entries_added must be positive"};
constexpr Error kBelowGivenDeleted{
    "ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id"};
constexpr Error kBelowDeleted{"ERR The ID specified in XSETID is smaller than current max_deleted_entry_id"};
constexpr Error kBelowTop{"ERR The ID specified in XSETID is smaller than the target stream top item"};
constexpr Error kAddedBelowLength{
    "ERR The entries_added specified in XSETID is smaller than the target stream length"};

Status xsetid(Call& call) {
  const StreamId id = RK_TRY(parse_id(call.arg(2)));
  std::optional<int64_t> added;
  StreamId max_deleted;
  for (Args args(call.args_from(3)); args.more();) {
    if (args.take("ENTRIESADDED", 1)) {
      added = RK_TRY(parse_integer(args.next()));
      if (*added < 0) return kNegativeAdded;
    } else if (args.take("MAXDELETEDID", 1)) {
      max_deleted = RK_TRY(parse_id(args.next()));
      if (id < max_deleted) return kBelowGivenDeleted;
    } else {
      return err::kSyntax;
    }
  }

  auto stream = RK_TRY(call.edit<Stream>(call.arg(1), kXsetid));
  if (!stream.exists()) return err::kNoSuchKey;
  if (id < stream->content().max_deleted_id) return kBelowDeleted;
  if (stream->size() > 0 && id < stream->content().log.back().id()) return kBelowTop;
  if (added && std::cmp_less(*added, stream->size())) return kAddedBelowLength;

  StreamContent& content = stream->change();
  content.last_id = id;
  if (added) content.entries_added = *added;
  if (max_deleted != StreamId{}) content.max_deleted_id = max_deleted;
  return call.reply().ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {"xadd", xadd, min_words(5), kWrite | kGrows | kFast | kRewritten, {key(use::kUpdate)},
     "key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [IDMPAUTO producer | IDMP producer message] "
     "[MAXLEN|MINID [= | ~] threshold [LIMIT count]] *|id field value [field value ...]",
     "Adds an entry to the end of a stream.", {.tips = tips::kVaries}},
    {"xtrim", xtrim, min_words(4), kWrite | kRewritten, {key(use::kRemove)},
     "key MAXLEN|MINID [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]",
     "Removes a stream's oldest entries.", {.tips = tips::kVaries}},
    {"xsetid", xsetid, min_words(3), kWrite | kGrows | kFast, {key(use::kUpdate)},
     "key last-id [ENTRIESADDED count] [MAXDELETEDID id]", "Sets a stream's last ID and counters."},
};
// clang-format on

}  // namespace

void add_append_commands(CommandTable& table) { table.add(Group::kStream, kCommands); }

}  // namespace rk::stream
