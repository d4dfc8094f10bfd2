// BF.*, with the arguments and replies of Redis 8.

#include <algorithm>

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/upkeep.hpp"
#include "types/bloom/filter.hpp"

namespace rk {
namespace {

using Plan = BloomFilter::Plan;

constexpr Event kSetRange{"setrange", kStringEvents};
constexpr Error kNotFound{"ERR not found"};

struct BloomSettings : OwnSettings {
  using OwnSettings::OwnSettings;
  Setting<Fraction> error_rate{owner, "bf-error-rate", "0.01", kLive,
                               "Error rate of a Bloom filter that is given none."};
  Setting<int64_t> capacity{owner,
                            "bf-initial-size",
                            "100",
                            kLive,
                            "Capacity of a Bloom filter that is given none.",
                            between(1, 1 << 30)};
  Setting<int64_t> expansion{owner,
                             "bf-expansion-factor",
                             "2",
                             kLive,
                             "Expansion of a Bloom filter that is given none; 0 means that it cannot grow.",
                             between(0, 32768)};
};

Plan default_plan(const Call& call) {
  const auto& settings = call.config().of<BloomSettings>();
  return {*settings.error_rate, *settings.capacity, *settings.expansion};
}

// Changes the key's string, and replicates just the bytes that differ.
class Patches final : public BloomFilter::Sink {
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

Result<int64_t> parse_capacity(std::string_view text) { return parse_amount(text, "capacity", 1, 1 << 30); }

// [EXPANSION expansion] [NONSCALING]
struct Growth {
  Status take(Args& args) {
    static constexpr Error kBoth{"ERR Nonscaling filters cannot expand"};
    if (args.take("NONSCALING")) {
      fixed = true;
    } else if (args.take("EXPANSION", 1)) {
      asked = RK_TRY(parse_amount(args.next(), "expansion", 0, 32768));
    } else {
      return err::kSyntax;
    }
    return fixed && asked.value_or(0) > 0 ? Status(kBoth) : kOk;
  }
  int64_t expansion(const Call& call) const {
    return fixed ? 0 : asked.value_or(default_plan(call).expansion);
  }

  std::optional<int64_t> asked;
  bool fixed = false;
};

Status reserve(Call& call) {
  static constexpr Error kExists{"ERR item exists"};
  const double error_rate = RK_TRY(parse_error_rate(call.arg(2)));
  const int64_t capacity = RK_TRY(parse_capacity(call.arg(3)));
  Growth growth;
  for (Args args(call.args_from(4)); args.more();) RK_TRY(growth.take(args));
  auto string = RK_TRY(call.edit<String>(call.arg(1), kSetRange));
  if (string.exists()) {
    RK_TRY(BloomFilter::open(*string));
    return kExists;
  }
  Patches patches(call, *string);
  RK_TRY(BloomFilter::create(*string, {error_rate, capacity, growth.expansion(call)}, patches));
  return call.reply().ok();
}

Result<BloomFilter> open_for(const String& string, Argv items) {
  const BloomFilter filter = RK_TRY(BloomFilter::open(string));
  for (const std::string_view item : items) RK_TRY(filter.verify(item));
  return filter;
}

enum class Answer { kOne, kArray };

// Without a plan, the filter must exist. An item that finds it full ends the array with its error.
Status add_items(Call& call, Argv items, const std::optional<Plan>& plan, Answer answer) {
  auto string = RK_TRY(call.edit<String>(call.arg(1), kSetRange));
  if (!string.exists() && !plan) return kNotFound;
  Patches patches(call, *string);
  BloomFilter filter =
      RK_TRY(string.exists() ? open_for(*string, items) : BloomFilter::create(*string, *plan, patches));
  const uint64_t size_before = filter.size();
  Reply& reply = call.reply();
  if (answer == Answer::kOne) {
    reply.boolean(RK_TRY(filter.add(items[0], patches)));
  } else {
    const auto open = reply.open();
    size_t count = 0;
    for (bool full = false; !full && count < items.size(); ++count) {
      auto added = filter.add(items[count], patches);
      full = !added.ok();
      if (full) {
        reply.error(added.status().error());
      } else {
        reply.boolean(*added);
      }
    }
    reply.close(open, count);
  }
  if (filter.size() != size_before) filter.save_header(patches);
  return kOk;
}

Status add(Call& call) { return add_items(call, call.args_from(2), default_plan(call), Answer::kOne); }

Status madd(Call& call) { return add_items(call, call.args_from(2), default_plan(call), Answer::kArray); }

Status insert(Call& call) {
  static constexpr Error kNeedlessPlan{"ERR NOCREATE cannot be used with CAPACITY or ERROR"};
  Plan plan = default_plan(call);
  Growth growth;
  bool sized = false;
  bool creates = true;
  Args args(call.args_from(2));
  while (!args.take("ITEMS")) {
    if (!args.more()) return wrong_arity(call.command());
    if (args.take("CAPACITY", 1)) {
      plan.capacity = RK_TRY(parse_capacity(args.next()));
      sized = true;
    } else if (args.take("ERROR", 1)) {
      plan.error_rate = RK_TRY(parse_error_rate(args.next()));
      sized = true;
    } else if (args.take("NOCREATE")) {
      creates = false;
    } else {
      RK_TRY(growth.take(args));
    }
  }
  if (!args.more()) return wrong_arity(call.command());
  if (sized && !creates) return kNeedlessPlan;
  plan.expansion = growth.expansion(call);
  return add_items(call, args.rest(), creates ? std::optional(plan) : std::nullopt, Answer::kArray);
}

Status look_up(Call& call, Answer answer) {
  const Argv items = call.args_from(2);
  const auto string = RK_TRY(call.read<String>(call.arg(1)));
  std::optional<BloomFilter> filter;
  if (string.exists()) filter = RK_TRY(open_for(*string, items));
  if (answer == Answer::kArray) call.reply().array(items.size());
  for (const std::string_view item : items) call.reply().boolean(filter && filter->contains(item));
  return kOk;
}

Status exists(Call& call) { return look_up(call, Answer::kOne); }

Status mexists(Call& call) { return look_up(call, Answer::kArray); }

Status card(Call& call) {
  const auto string = RK_TRY(call.read<String>(call.arg(1)));
  return call.reply().value(string.exists() ? RK_TRY(BloomFilter::open(*string)).size() : 0);
}

Status info(Call& call) {
  static constexpr Error kUnknownFigure{"ERR Invalid information value"};
  struct Figure {
    std::string_view keyword;
    std::string_view title;
    std::optional<uint64_t> value;
  };
  if (call.arg_count() > 3) return wrong_arity(call.command());
  const auto string = RK_TRY(call.read<String>(call.arg(1)));
  if (!string.exists()) return kNotFound;
  const BloomFilter filter = RK_TRY(BloomFilter::open(*string));
  const Figure figures[] = {{"CAPACITY", "Capacity", filter.capacity()},
                            {"SIZE", "Size", string->size()},
                            {"FILTERS", "Number of filters", filter.layer_count()},
                            {"ITEMS", "Number of items inserted", filter.size()},
                            {"EXPANSION", "Expansion rate",
                             filter.expansion() > 0 ? std::optional(filter.expansion()) : std::nullopt}};
  std::span<const Figure> wanted = figures;
  Reply& reply = call.reply();
  if (call.arg_count() == 3) {
    const auto* named = std::ranges::find_if(
        figures, [&call](const Figure& figure) { return equals_ignoring_case(call.arg(2), figure.keyword); });
    if (named == std::end(figures)) return kUnknownFigure;
    if (!reply.speaks_resp3()) return reply.array_of(named->value);
    wanted = {named, 1};
  }
  reply.map(wanted.size());
  for (const Figure& figure : wanted) {
    reply.simple(figure.title);
    reply.value(figure.value);
  }
  return kOk;
}

constexpr uint32_t kAdds = kWrite | kGrows | kRewritten;

constexpr Group kBloomGroup{.name = "bloom", .title = "Bloom filters", .category = "bloom"};

// clang-format off
constexpr Command kCommands[] = {
    {"bf.reserve", reserve, min_words(4), kAdds | kFast, {key(use::kInsert)},
     "key error_rate capacity [EXPANSION expansion] [NONSCALING]", "Creates an empty Bloom filter."},
    {"bf.add", add, exactly(3), kAdds | kQuick, {key(use::kReadUpdate)},
     "key item", "Adds an item to a Bloom filter, and tells whether it was new."},
    {"bf.madd", madd, min_words(3), kAdds | kQuick, {key(use::kReadUpdate)},
     "key item [item ...]", "Adds several items to a Bloom filter."},
    {"bf.insert", insert, min_words(4), kAdds | kQuick, {key(use::kReadUpdate)},
     "key [CAPACITY capacity] [ERROR error_rate] [EXPANSION expansion] [NOCREATE] [NONSCALING] "
     "ITEMS item [item ...]", "Adds several items to a Bloom filter, creating it with these settings if need be."},
    {"bf.exists", exists, exactly(3), kRead | kQuick, {key(use::kRead)},
     "key item", "Tells whether an item may have been added to a Bloom filter."},
    {"bf.mexists", mexists, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key item [item ...]", "Tells for each item whether it may have been added to a Bloom filter."},
    {"bf.card", card, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Estimates how many distinct items a Bloom filter holds."},
    {"bf.info", info, min_words(2), kRead | kFast, {key(use::kPeek)},
     "key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]", "Describes a Bloom filter."},
};
// clang-format on

bool is_filter(const Entry& entry) {
  return entry.type() == Type::kString && !entry.compressed() &&
         BloomFilter::open(*View<String>(&entry)).ok();
}

}  // namespace

void install_bloom_filters(Engine& engine) {
  engine.commands.add(kBloomGroup, kCommands);
  // A filter that vanished would give false negatives. With a TTL, its user is ready for it to go.
  engine.upkeep().evictor().protect(
      [](const Entry& entry) { return !entry.has_deadline() && is_filter(entry); });
  engine.keyspace.keep_plain(is_filter);
}

}  // namespace rk
