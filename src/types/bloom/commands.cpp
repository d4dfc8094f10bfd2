// BF.*, with the arguments and replies of Redis 8. Those that find a string take it for a filter of 0.1.0.

#include "types/sketch/commands.hpp"

#include <algorithm>

#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/upkeep.hpp"
#include "types/bloom/filter.hpp"
#include "types/bloom/string_filter.hpp"

namespace rk {
namespace {

using Plan = BloomFilter::Plan;

constexpr Event kSetRange{"setrange", kStringEvents};
constexpr int64_t kMostCapacity = 1 << 30;
constexpr int64_t kMostExpansion = 32768;

struct BloomSettings : OwnSettings {
  using OwnSettings::OwnSettings;
  Setting<Fraction> error_rate{owner, "bf-error-rate", "0.01", kLive,
                               "Error rate of a Bloom filter that is given none."};
  Setting<int64_t> capacity{owner,
                            "bf-initial-size",
                            "100",
                            kLive,
                            "Capacity of a Bloom filter that is given none.",
                            between(1, kMostCapacity)};
  Setting<int64_t> expansion{owner,
                             "bf-expansion-factor",
                             "2",
                             kLive,
                             "Expansion of a Bloom filter that is given none; 0 means that it cannot grow.",
                             between(0, kMostExpansion)};
};

Plan default_plan(const Call& call) {
  const auto& settings = call.config().of<BloomSettings>();
  return {*settings.error_rate, *settings.capacity, *settings.expansion};
}

// Changes the key's string, and replicates just the bytes that differ.
class Patches final : public StringFilter::Sink {
 public:
  Patches(Call& call, String& string) : call_(call), string_(string) {}

  Status extend_to(size_t size) override {
    const Config& config = call_.config();
    // Redis would refuse to replay a longer one.
    if (size > static_cast<size_t>(*config.proto_max_bulk_len)) return err::kStringTooLong;
    // Without a TTL it is never evicted, so it would push out everything else for nothing.
    if (const size_t limit = *config.maxmemory; limit != 0 && size > limit) return err::kOutOfMemory;
    patch(size - 1, std::string_view("\0", 1));
    return kOk;
  }

  void write(size_t offset, std::string_view bytes) override {
    if (!call_.wants_replay()) return string_.write_at(offset, bytes);
    const std::string_view old = string_.view().substr(offset, bytes.size());
    const size_t first = std::ranges::mismatch(bytes, old).in1 - bytes.begin();
    size_t end = bytes.size();
    while (end > first && bytes[end - 1] == old[end - 1]) --end;
    if (end > first) patch(offset + first, bytes.substr(first, end - first));
  }

 private:
  void patch(size_t offset, std::string_view bytes) {
    string_.write_at(offset, bytes);
    call_.replay_as("SETRANGE", call_.arg(1), offset, bytes);
  }

  Call& call_;
  String& string_;
};

bool holds(const Entry* entry, Type type) { return entry != nullptr && entry->type() == type; }

Result<StringFilter> open_for(const String& string, Argv items) {
  const StringFilter filter = RK_TRY(StringFilter::open(string));
  for (const std::string_view item : items) RK_TRY(filter.verify(item));
  return filter;
}

Result<double> parse_error_rate(std::string_view text) {
  static constexpr Error kBadRate{"ERR bad error rate"};
  static constexpr Error kOutOfRange{"ERR error rate must be in the range (0.000000, 1.000000)"};
  const double rate = RK_TRY(parse_double(text, kBadRate));
  if (rate <= 0 || rate >= 1) return kOutOfRange;
  return rate;
}

Result<int64_t> parse_amount(std::string_view text, std::string_view name, int64_t min, int64_t max) {
  const auto amount = to_integer(text);
  if (!amount) return fail("ERR bad {}", name);
  if (*amount < min || *amount > max) return fail("ERR {} must be in the range [{}, {}]", name, min, max);
  return *amount;
}

// The replay spells out the plan, since a replica's settings may differ.
Status create(Call& call, BloomFilter& filter, const Plan& plan) {
  static constexpr Error kTooLarge{"ERR could not create filter"};
  if (!filter.create(plan, most_reserved_bytes(call))) return kTooLarge;
  if (plan.fixed) {
    call.replay_as("BF.RESERVE", call.arg(1), plan.error_rate, plan.capacity, "NONSCALING");
  } else {
    call.replay_as("BF.RESERVE", call.arg(1), plan.error_rate, plan.capacity, "EXPANSION", plan.expansion);
  }
  return kOk;
}

Status reserve(Call& call) {
  static constexpr Error kNoExpansion{"ERR no expansion"};
  static constexpr Error kBoth{"Nonscaling filters cannot expand"};
  if (call.arg_count() > 7) return wrong_arity(call.command());
  Plan plan = default_plan(call);
  plan.error_rate = RK_TRY(parse_error_rate(call.arg(2)));
  plan.capacity = RK_TRY(parse_amount(call.arg(3), "capacity", 1, kMostCapacity));
  std::optional<int64_t> expansion;
  for (Args args(call.args_from(4)); args.more();) {
    if (args.take("NONSCALING")) {
      plan.fixed = true;
    } else if (args.take("EXPANSION")) {
      if (!args.more()) return kNoExpansion;
      expansion = RK_TRY(parse_amount(args.next(), "expansion", 0, kMostExpansion));
    } else {
      args.next();  // Redis passes over other words.
    }
  }
  if (plan.fixed && expansion.value_or(0) > 0) return kBoth;
  plan.expansion = expansion.value_or(plan.expansion);

  auto filter = call.edit<BloomFilter>(call.arg(1), event::kNone);
  if (!filter.ok()) {
    RK_TRY(StringFilter::open(*RK_TRY(call.edit<String>(call.arg(1), kSetRange))));
    return kFilterExists;
  }
  if (filter->exists()) return kFilterExists;
  RK_TRY(create(call, **filter, plan));
  return call.reply().ok();
}

enum class Answer { kOne, kArray };

// An item that finds the filter full ends the array with its error. Gives the number of items before that
// one.
Result<size_t> add_each(Reply& reply, Argv items, Answer answer, auto add_one) {
  if (answer == Answer::kOne) {
    reply.boolean(RK_TRY(add_one(items[0])));
    return size_t{1};
  }
  const auto open = reply.open();
  for (size_t i = 0; i < items.size(); ++i) {
    auto added = add_one(items[i]);
    if (!added.ok()) {
      reply.error(added.status().error());
      reply.close(open, i + 1);
      return i;
    }
    reply.boolean(*added);
  }
  reply.close(open, items.size());
  return items.size();
}

Status add_to_string(Call& call, Argv items, Answer answer) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), kSetRange));
  Patches patches(call, *string);
  StringFilter filter = RK_TRY(open_for(*string, items));
  const uint64_t size_before = filter.size();
  RK_TRY(add_each(call.reply(), items, answer,
                  [&](std::string_view item) { return filter.add(item, patches); }));
  if (filter.size() != size_before) filter.save_header(patches);
  return kOk;
}

// `plan_for_new` is asked only if there is no filter.
Status add_items(Call& call, Argv items, Answer answer, FunctionRef<Result<Plan>()> plan_for_new) {
  auto opened = call.edit<BloomFilter>(call.arg(1), event::kNone);
  if (!opened.ok()) return add_to_string(call, items, answer);
  BloomFilter& filter = **opened;
  if (!filter.exists()) RK_TRY(create(call, filter, RK_TRY(plan_for_new())));
  const size_t most_bytes = most_reserved_bytes(call);
  const size_t done = RK_TRY(add_each(call.reply(), items, answer,
                                      [&](std::string_view item) { return filter.add(item, most_bytes); }));
  if (opened->changed()) replay_first_items(call, items, done);
  return kOk;
}

template <Answer answer>
Status add(Call& call) {
  return add_items(call, call.args_from(2), answer, [&call]() -> Result<Plan> { return default_plan(call); });
}

Status insert(Call& call) {
  static constexpr Error kBadCapacity{"Bad capacity"};
  static constexpr Error kBadRate{"Bad error rate"};
  static constexpr Error kBadExpansion{"Bad expansion"};
  Plan plan = default_plan(call);
  bool creates = true;
  Args args(call.args_from(2));
  while (!args.take("ITEMS")) {
    if (args.remaining() < 2) return wrong_arity(call.command());
    if (args.take("CAPACITY")) {
      plan.capacity = RK_TRY(parse_integer_between(args.next(), 1, kMostCapacity, kBadCapacity));
    } else if (args.take("ERROR")) {
      auto rate = parse_error_rate(args.next());
      if (!rate.ok()) return kBadRate;
      plan.error_rate = *rate;
    } else if (args.take("EXPANSION")) {
      plan.expansion = RK_TRY(parse_integer_between(args.next(), 0, kMostExpansion, kBadExpansion));
    } else if (args.take("NOCREATE")) {
      creates = false;
    } else if (args.take("NONSCALING")) {
      plan.fixed = true;
    } else {
      return kUnknownFilterOption;
    }
  }
  if (!args.more()) return wrong_arity(call.command());
  return add_items(call, args.rest(), Answer::kArray, [&]() -> Result<Plan> {
    if (!creates) return kNoSuchFilter;
    return plan;
  });
}

template <Answer answer>
Status look_up(Call& call) {
  const Argv items = call.args_from(2);
  const auto answer_each = [&](auto contains) {
    if (answer == Answer::kArray) call.reply().array(items.size());
    for (const std::string_view item : items) call.reply().boolean(contains(item));
    return kOk;
  };
  const Entry* entry = call.read_any(call.arg(1));
  if (holds(entry, Type::kString)) {
    const View<String> string(entry);
    const StringFilter filter = RK_TRY(open_for(*string, items));
    return answer_each([&](std::string_view item) { return filter.contains(item); });
  }
  const View<BloomFilter> filter(holds(entry, BloomFilter::kType) ? entry : nullptr);
  return answer_each([&](std::string_view item) { return filter.exists() && filter->contains(item); });
}

// Passes `describe` a filter of either kind, and its size in bytes.
Status with_filter(const Entry& entry, auto describe) {
  if (entry.type() == BloomFilter::kType) {
    const View<BloomFilter> filter(&entry);
    return describe(*filter, filter->view().size());
  }
  if (entry.type() != Type::kString) return err::kWrongType;
  const View<String> string(&entry);
  return describe(RK_TRY(StringFilter::open(*string)), string->size());
}

Status card(Call& call) {
  const Entry* entry = call.read_any(call.arg(1));
  if (entry == nullptr) return call.reply().integer(0);
  return with_filter(*entry,
                     [&](const auto& filter, size_t /*bytes*/) { return call.reply().value(filter.size()); });
}

Status info(Call& call) {
  static constexpr Error kUnknownFigure{"Invalid information value"};
  static constexpr std::string_view kKeywords[] = {"CAPACITY", "SIZE", "FILTERS", "ITEMS", "EXPANSION"};
  if (call.arg_count() > 3) return wrong_arity(call.command());
  const Entry* entry = call.read_any(call.arg(1));
  if (entry == nullptr) return kNoSuchFilter;
  return with_filter(*entry, [&](const auto& filter, size_t bytes) -> Status {
    const TitledNumber figures[] = {
        {"Capacity", filter.capacity()},
        {"Size", bytes},
        {"Number of filters", filter.layer_count()},
        {"Number of items inserted", filter.size()},
        {"Expansion rate", filter.expansion() > 0 ? std::optional(filter.expansion()) : std::nullopt}};
    Reply& reply = call.reply();
    if (call.arg_count() == 2) return reply_with_figures(reply, figures);
    for (size_t i = 0; i < std::size(kKeywords); ++i) {
      if (!equals_ignoring_case(call.arg(2), kKeywords[i])) continue;
      return reply.speaks_resp3() ? reply_with_figures(reply, {&figures[i], 1})
                                  : reply.array_of(figures[i].value);
    }
    return kUnknownFigure;
  });
}

Status scandump(Call& call) {
  static constexpr Error kBadCursor{"Second argument must be numeric"};
  const auto filter = RK_TRY(read_existing<BloomFilter>(call, call.arg(1), kNoSuchFilter));
  const int64_t cursor = RK_TRY(parse_integer(call.arg(2), kBadCursor));
  if (cursor == 0) return call.reply().array_of(1, filter->outline());
  const auto run = run_from(filter->runs(), cursor);
  return run ? reply_with_chunk(call.reply(), *filter, *run, cursor) : call.reply().array_of(0, "");
}

Status loadchunk(Call& call) {
  static constexpr Error kBadCursor{"ERR Second argument must be numeric"};
  static constexpr Error kBadData{"ERR received bad data"};
  static constexpr Error kOutside{"ERR invalid offset - no link found"};
  static constexpr Error kTooLong{"ERR invalid chunk - Too big for current filter"};
  const int64_t end = RK_TRY(parse_integer(call.arg(2), kBadCursor));
  const std::string_view chunk = call.arg(3);
  auto filter = RK_TRY(call.edit<BloomFilter>(call.arg(1), event::kNone));
  if (!filter.exists()) {
    if (end != 1) return kNoSuchFilter;
    if (!filter->create_from_outline(chunk, most_reserved_bytes(call))) return kBadData;
    return call.reply().ok();
  }
  if (end <= 0 || end < std::ssize(chunk)) return kBadData;
  const auto run = run_from(filter->runs(), end - std::ssize(chunk));
  if (!run) return kOutside;
  if (chunk.size() > run->size) return kTooLong;
  filter->write(run->at, chunk);
  return call.reply().ok();
}

constexpr uint32_t kAdds = kWrite | kGrows | kRewritten | kQuick;

constexpr Group kBloomGroup{"bloom", "Bloom filters", "bloom", Group::Prefetch::kEntry, &kSketchModule};

// clang-format off
constexpr Command kCommands[] = {
    {"bf.reserve", reserve, min_words(4), kAdds, {key(use::kInsert)},
     "key error_rate capacity [EXPANSION expansion] [NONSCALING]", "Creates an empty Bloom filter.", kInFast},
    {"bf.add", add<Answer::kOne>, exactly(3), kAdds, {key(use::kReadUpdate)},
     "key item", "Adds an item to a Bloom filter, and tells whether it was new."},
    {"bf.madd", add<Answer::kArray>, min_words(3), kAdds, {key(use::kReadUpdate)},
     "key item [item ...]", "Adds several items to a Bloom filter."},
    {"bf.insert", insert, min_words(4), kAdds, {key(use::kReadUpdate)},
     "key [CAPACITY capacity] [ERROR error_rate] [EXPANSION expansion] [NOCREATE] [NONSCALING] "
     "ITEMS item [item ...]", "Adds several items to a Bloom filter, creating it with these settings if need be."},
    {"bf.exists", look_up<Answer::kOne>, exactly(3), kRead | kFast, {key(use::kRead)},
     "key item", "Tells whether an item may have been added to a Bloom filter.", kNotInFast},
    {"bf.mexists", look_up<Answer::kArray>, min_words(3), kRead | kFast, {key(use::kRead)},
     "key item [item ...]", "Tells for each item whether it may have been added to a Bloom filter.", kNotInFast},
    {"bf.card", card, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Estimates how many distinct items a Bloom filter holds."},
    {"bf.info", info, min_words(2), kRead | kFast, {key(use::kPeek)},
     "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]", "Describes a Bloom filter."},
    {"bf.scandump", scandump, exactly(3), kRead | kFast, {key(use::kRead)},
     "key cursor", "Gives the next chunk of a Bloom filter, for BF.LOADCHUNK.", kNotInFast},
    {"bf.loadchunk", loadchunk, exactly(4), kWrite | kGrows, {key(use::kUpdate)},
     "key cursor chunk", "Rebuilds a Bloom filter from the chunks of BF.SCANDUMP."},
};
// clang-format on

bool is_filter(const Entry& entry) {
  if (entry.type() == BloomFilter::kType) return true;
  return entry.type() == Type::kString && !entry.compressed() &&
         StringFilter::open(*View<String>(&entry)).ok();
}

}  // namespace

void install_bloom_filters(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<SketchType<BloomFilter>>());
  engine.commands.add(kBloomGroup, kCommands);
  // A filter that vanished would give false negatives. With a TTL, its user is ready for it to go.
  engine.upkeep().evictor().protect(
      [](const Entry& entry) { return !entry.has_deadline() && is_filter(entry); });
  engine.keyspace.keep_plain(is_filter);
}

}  // namespace rk
