// CF.*, with the arguments and replies of Redis 8.

#include "types/sketch/commands.hpp"

#include <bit>

#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "types/cuckoo/filter.hpp"

namespace rk {
namespace {

using Outcome = CuckooFilter::Outcome;

constexpr int64_t kMostCapacity = 1 << 30;
constexpr int64_t kMostExpansion = 32768;

constexpr Error kBadCapacity{"Bad capacity"};
constexpr Error kBadCursor{"Invalid position"};
constexpr Error kCannotGrow{"Memory Allocation Failure"};

// clang-format off
struct CuckooSettings : OwnSettings {
  using OwnSettings::OwnSettings;
  Setting<int64_t> capacity{owner, "cf-initial-size", "1024", kLive,
      "Capacity of a cuckoo filter that is given none.", between(2, kMostCapacity)};
  Setting<int64_t> bucket_size{owner, "cf-bucket-size", "2", kLive,
      "Bucket size of a cuckoo filter that is given none.", between(1, UINT8_MAX)};
  Setting<int64_t> most_kicks{owner, "cf-max-iterations", "20", kLive,
      "How many items a cuckoo filter moves to make room, if it is not told.", between(1, UINT16_MAX)};
  Setting<int64_t> expansion{owner, "cf-expansion-factor", "1", kLive,
      "Expansion of a cuckoo filter that is given none; 0 means that it cannot grow.", between(0, kMostExpansion)};
  Setting<int64_t> most_tables{owner, "cf-max-expansions", "32", kLive,
      "A cuckoo filter with this many sub-filters takes no more items.", between(1, 65536)};
};
// clang-format on

struct Plan {
  explicit Plan(const CuckooSettings& settings)
      : capacity(std::max(*settings.capacity, 2 * *settings.bucket_size)),
        bucket_size(*settings.bucket_size),
        most_kicks(*settings.most_kicks),
        expansion(*settings.expansion) {}

  bool has_fit_capacity() const { return capacity >= 2 * bucket_size && capacity <= kMostCapacity; }

  int64_t capacity;
  int64_t bucket_size;
  int64_t most_kicks;
  int64_t expansion;
};

// The replay spells out the plan, since a replica's settings may differ.
Status create(Call& call, CuckooFilter& filter, const Plan& plan) {
  static constexpr Error kTooLarge{"Couldn't create Cuckoo Filter"};
  const CuckooFilter::Header header{
      .buckets = std::bit_ceil<uint64_t>(plan.capacity / plan.bucket_size),
      .tables = 1,
      .bucket_size = static_cast<uint16_t>(plan.bucket_size),
      .most_kicks = static_cast<uint16_t>(plan.most_kicks),
      .expansion = static_cast<uint16_t>(plan.expansion == 0 ? 0 : std::bit_ceil<uint64_t>(plan.expansion))};
  if (!filter.create(header, most_reserved_bytes(call))) return kTooLarge;
  call.replay_as("CF.RESERVE", call.arg(1), plan.capacity, "BUCKETSIZE", plan.bucket_size, "MAXITERATIONS",
                 plan.most_kicks, "EXPANSION", plan.expansion);
  return kOk;
}

Result<int64_t> parse_option(std::string_view text, std::string_view name, int64_t min, int64_t max) {
  const auto value = to_integer(text);
  if (!value) return fail("Couldn't parse {}", name);
  if (*value < min || *value > max) return fail("{}: value must be in the range [{}, {}]", name, min, max);
  return *value;
}

Status reserve(Call& call) {
  static constexpr Error kUnfit{"Capacity must be in the range [2 * BUCKETSIZE, 1073741824]"};
  if (call.arg_count() % 2 == 0) return wrong_arity(call.command());
  Plan plan(call.config().of<CuckooSettings>());
  plan.capacity = RK_TRY(parse_integer(call.arg(2), kBadCapacity));
  for (Args args(call.args_from(3)); args.more();) {
    if (args.take("BUCKETSIZE")) {
      plan.bucket_size = RK_TRY(parse_option(args.next(), "BUCKETSIZE", 1, UINT8_MAX));
    } else if (args.take("MAXITERATIONS")) {
      plan.most_kicks = RK_TRY(parse_option(args.next(), "MAXITERATIONS", 1, UINT16_MAX));
    } else if (args.take("EXPANSION")) {
      plan.expansion = RK_TRY(parse_option(args.next(), "EXPANSION", 0, kMostExpansion));
    } else {
      args.next(2);  // Redis passes over other options.
    }
  }
  if (!plan.has_fit_capacity()) return kUnfit;
  auto filter = RK_TRY(call.edit<CuckooFilter>(call.arg(1), event::kNone));
  if (filter.exists()) return kFilterExists;
  RK_TRY(create(call, *filter, plan));
  return call.reply().ok();
}

enum class Repeats { kAdd, kSkip };

// Without a plan, the filter must exist.
Result<Edit<CuckooFilter>> open_for_adding(Call& call, const std::optional<Plan>& plan) {
  static constexpr Error kTooManyTables{"Maximum expansions reached"};
  auto filter = RK_TRY(call.edit<CuckooFilter>(call.arg(1), event::kNone));
  if (!filter.exists()) {
    if (!plan) return kNoSuchFilter;
    RK_TRY(create(call, *filter, *plan));
  }
  const uint64_t most_tables = *call.config().of<CuckooSettings>().most_tables;
  if (filter->header().tables >= most_tables && !is_replayed(call)) return kTooManyTables;
  return filter;
}

template <Repeats repeats>
Status add(Call& call) {
  static constexpr Error kFull{"Filter is full"};
  auto filter = RK_TRY(open_for_adding(call, Plan(call.config().of<CuckooSettings>())));
  if (repeats == Repeats::kSkip && filter->contains(call.arg(2))) return call.reply().boolean(false);
  const Outcome outcome = filter->add(call.arg(2), most_reserved_bytes(call));
  replay_first_items(call, call.args_from(2), outcome == Outcome::kAdded ? 1 : 0);
  if (outcome != Outcome::kAdded) return outcome == Outcome::kFull ? kFull : kCannotGrow;
  return call.reply().boolean(true);
}

// An item for which the filter may not grow ends the array with an error.
Status insert_items(Call& call, Edit<CuckooFilter>& filter, Argv items, Repeats repeats) {
  const size_t most_bytes = most_reserved_bytes(call);
  Reply& reply = call.reply();
  const auto open = reply.open();
  size_t done = 0;
  for (; done < items.size(); ++done) {
    if (repeats == Repeats::kSkip && filter->contains(items[done])) {
      reply.integer(0);
      continue;
    }
    const Outcome outcome = filter->add(items[done], most_bytes);
    if (outcome == Outcome::kTooLarge) {
      reply.error(kCannotGrow);
      break;
    }
    if (repeats == Repeats::kAdd && reply.speaks_resp3()) {
      reply.boolean(outcome == Outcome::kAdded);
    } else {
      reply.integer(outcome == Outcome::kAdded ? 1 : -1);
    }
  }
  if (filter.changed()) replay_first_items(call, items, done);
  return reply.close(open, std::min(done + 1, items.size()));
}

template <Repeats repeats>
Status insert(Call& call) {
  static constexpr Error kUnfit{"Capacity must be in the range [cf-bucket-size * 2, 1073741824]"};
  Plan plan(call.config().of<CuckooSettings>());
  bool creates = true;
  Args args(call.args_from(2));
  while (!args.take("ITEMS")) {
    if (args.remaining() < 2) return wrong_arity(call.command());
    if (args.take("CAPACITY")) {
      plan.capacity = RK_TRY(parse_integer(args.next(), kBadCapacity));
      if (!plan.has_fit_capacity() && !(is_replayed(call) && plan.capacity > 0)) return kUnfit;
    } else if (args.take("NOCREATE")) {
      creates = false;
    } else {
      return kUnknownFilterOption;
    }
  }
  if (!args.more()) return wrong_arity(call.command());
  auto filter = RK_TRY(open_for_adding(call, creates ? std::optional(plan) : std::nullopt));
  return insert_items(call, filter, args.rest(), repeats);
}

// As in Redis, a key of another type reads as an absent one.
View<CuckooFilter> read_filter(Call& call) {
  auto filter = call.read<CuckooFilter>(call.arg(1));
  return filter.ok() ? *filter : View<CuckooFilter>(nullptr);
}

Status exists(Call& call) {
  const auto filter = read_filter(call);
  for (const std::string_view item : call.args_from(2))
    call.reply().boolean(filter.exists() && filter->contains(item));
  return kOk;
}

Status mexists(Call& call) {
  call.reply().array(call.arg_count() - 2);
  return exists(call);
}

Status count(Call& call) {
  const auto filter = read_filter(call);
  return call.reply().value(filter.exists() ? filter->count(call.arg(2)) : 0);
}

Status del(Call& call) {
  static constexpr Error kAbsent{"Not found"};
  auto filter = edit_existing<CuckooFilter>(call, kAbsent);
  if (!filter.ok()) return kAbsent;
  return call.reply().boolean((*filter)->remove(call.arg(2)));
}

Status info(Call& call) {
  const auto filter = RK_TRY(read_existing<CuckooFilter>(call, call.arg(1), kNoSuchFilter));
  const CuckooFilter::Header header = filter->header();
  const TitledNumber figures[] = {{"Size", filter->view().size()},
                                  {"Number of buckets", uint64_t{header.buckets}},
                                  {"Number of filters", uint64_t{header.tables}},
                                  {"Number of items inserted", uint64_t{header.items}},
                                  {"Number of items deleted", uint64_t{header.deletions}},
                                  {"Bucket size", uint64_t{header.bucket_size}},
                                  {"Expansion rate", uint64_t{header.expansion}},
                                  {"Max iterations", uint64_t{header.most_kicks}}};
  return reply_with_figures(call.reply(), figures);
}

Status scandump(Call& call) {
  const int64_t cursor = RK_TRY(parse_integer_between(call.arg(2), 0, INT64_MAX, kBadCursor));
  const auto filter = RK_TRY(read_existing<CuckooFilter>(call, call.arg(1), kNoSuchFilter));
  const CuckooFilter::Header header = filter->header();
  if (header.items > 0) {
    if (cursor == 0) return call.reply().array_of(1, bytes_of(header));
    if (const auto run = run_from(filter->runs(), cursor))
      return reply_with_chunk(call.reply(), *filter, *run, cursor);
  }
  return call.reply().array_of(0, std::optional<std::string_view>());
}

Status loadchunk(Call& call) {
  static constexpr Error kBadHeader{"Invalid header"};
  static constexpr Error kUnsound{"Couldn't create filter!"};
  static constexpr Error kBadChunk{"Couldn't load chunk!"};
  const int64_t end = RK_TRY(parse_integer(call.arg(2), kBadCursor));
  if (end == 0) return kBadCursor;
  const std::string_view chunk = call.arg(3);
  auto filter = RK_TRY(call.edit<CuckooFilter>(call.arg(1), event::kNone));
  if (end == 1) {
    if (filter.exists()) return kFilterExists;
    if (chunk.size() != sizeof(CuckooFilter::Header)) return kBadHeader;
    if (!filter->create(load<CuckooFilter::Header>(chunk.data()), most_reserved_bytes(call))) return kUnsound;
    return call.reply().ok();
  }
  if (!filter.exists()) return kNoSuchFilter;
  if (end < 0 || chunk.empty()) return kBadChunk;
  const auto run = run_from(filter->runs(), end - std::ssize(chunk));
  if (!run || chunk.size() > run->size) return kBadChunk;
  filter->write(run->at, chunk);
  return call.reply().ok();
}

constexpr uint32_t kAdds = kWrite | kGrows | kRewritten | kQuick;
constexpr std::string_view kInsertSyntax = "key [CAPACITY capacity] [NOCREATE] ITEMS item [item ...]";

constexpr Group kCuckooGroup{"cuckoo", "Cuckoo filters", "cuckoo", Group::Prefetch::kEntry, &kSketchModule};

// clang-format off
constexpr Command kCommands[] = {
    {"cf.reserve", reserve, min_words(3), kAdds, {key(use::kInsert)},
     "key capacity [BUCKETSIZE size] [MAXITERATIONS count] [EXPANSION expansion]",
     "Creates an empty cuckoo filter.", kInFast},
    {"cf.add", add<Repeats::kAdd>, exactly(3), kAdds, {key(use::kInsert)},
     "key item", "Adds an item to a cuckoo filter, even if it is there already."},
    {"cf.addnx", add<Repeats::kSkip>, exactly(3), kAdds, {key(use::kReadUpdate)},
     "key item", "Adds an item to a cuckoo filter, unless it seems to be there."},
    {"cf.insert", insert<Repeats::kAdd>, min_words(4), kAdds, {key(use::kInsert)},
     kInsertSyntax, "Adds several items to a cuckoo filter."},
    {"cf.insertnx", insert<Repeats::kSkip>, min_words(4), kAdds, {key(use::kReadUpdate)},
     kInsertSyntax, "Adds those items to a cuckoo filter that do not seem to be there."},
    {"cf.exists", exists, exactly(3), kRead | kFast, {key(use::kRead)},
     "key item", "Tells whether an item may be in a cuckoo filter.", kNotInFast},
    {"cf.mexists", mexists, min_words(3), kRead | kFast, {key(use::kRead)},
     "key item [item ...]", "Tells for each item whether it may be in a cuckoo filter.", kNotInFast},
    {"cf.count", count, exactly(3), kRead | kFast, {key(use::kRead)},
     "key item", "Estimates how many times an item is in a cuckoo filter.", kNotInFast},
    {"cf.del", del, exactly(3), kWrite | kFast, {key(use::kRemove)},
     "key item", "Removes one copy of an item from a cuckoo filter.", kNotInFast},
    {"cf.info", info, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Describes a cuckoo filter."},
    {"cf.scandump", scandump, exactly(3), kRead | kFast, {key(use::kRead)},
     "key cursor", "Gives the next chunk of a cuckoo filter, for CF.LOADCHUNK.", kNotInFast},
    {"cf.loadchunk", loadchunk, exactly(4), kWrite | kGrows, {key(use::kUpdate)},
     "key cursor chunk", "Rebuilds a cuckoo filter from the chunks of CF.SCANDUMP."},
};
// clang-format on

}  // namespace

void install_cuckoo_filters(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<SketchType<CuckooFilter>>());
  engine.commands.add(kCuckooGroup, kCommands);
}

}  // namespace rk
