// CMS.*, with the arguments and replies of Redis 8.

#include "types/sketch/commands.hpp"

#include <cmath>

#include "redkite/engine/engine.hpp"
#include "types/count_min/count_min.hpp"

namespace rk {
namespace {

constexpr Error kAbsent{"CMS: key does not exist"};

struct Dimensions {
  double width;
  double depth;
};

Result<Dimensions> parse_dimensions(const Call& call) {
  static constexpr Error kBadWidth{"CMS: invalid width"};
  static constexpr Error kBadDepth{"CMS: invalid depth"};
  const int64_t width = RK_TRY(parse_integer_between(call.arg(2), 1, INT64_MAX, kBadWidth));
  const int64_t depth = RK_TRY(parse_integer_between(call.arg(3), 1, INT64_MAX, kBadDepth));
  return Dimensions{static_cast<double>(width), static_cast<double>(depth)};
}

Result<Dimensions> parse_error_bounds(const Call& call) {
  static constexpr Error kBadError{"CMS: invalid overestimation value"};
  static constexpr Error kBadChance{"CMS: invalid prob value"};
  const double error = RK_TRY(parse_double(call.arg(2), kBadError));
  if (error <= 0 || error >= 1) return kBadError;
  const double chance = RK_TRY(parse_double(call.arg(3), kBadChance));
  if (chance <= 0 || chance >= 1) return kBadChance;
  return Dimensions{std::ceil(2 / error), std::ceil(-std::log2(chance))};
}

template <Result<Dimensions> (*parse)(const Call&)>
Status init(Call& call) {
  static constexpr Error kExists{"CMS: key already exists"};
  static constexpr Error kAbsurd{"CMS: invalid init arguments"};
  static constexpr Error kTooLarge{"CMS: Insufficient memory to create the key"};
  auto sketch = call.edit<CountMin>(call.arg(1), event::kNone);
  if (!sketch.ok() || sketch->exists()) return kExists;
  const Dimensions size = RK_TRY(parse(call));
  const double bytes = size.width * size.depth * sizeof(uint32_t);
  if (bytes >= 0x1p64) return kAbsurd;
  if (bytes > static_cast<double>(most_reserved_bytes(call)) || std::max(size.width, size.depth) > UINT32_MAX)
    return kTooLarge;
  (*sketch)->create({static_cast<uint32_t>(size.width), static_cast<uint32_t>(size.depth)});
  return call.reply().ok();
}

Status incrby(Call& call) {
  static constexpr Error kBadNumber{"CMS: Cannot parse number"};
  static constexpr Error kNegative{"CMS: Number cannot be negative"};
  static constexpr Error kOverflow{"CMS: INCRBY overflow"};
  if (call.arg_count() % 2 != 0) return wrong_arity(call.command());
  auto sketch = RK_TRY(edit_existing<CountMin>(call, kAbsent));
  const Argv pairs = call.args_from(2);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    if (RK_TRY(parse_integer(pairs[i + 1], kBadNumber)) < 0) return kNegative;
  }
  call.reply().array(pairs.size() / 2);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const uint32_t estimate = sketch->add(pairs[i], *to_integer(pairs[i + 1]));
    if (estimate == CountMin::kMostCount) {
      call.reply().error(kOverflow);
    } else {
      call.reply().value(estimate);
    }
  }
  return kOk;
}

Status query(Call& call) {
  const auto sketch = RK_TRY(read_existing<CountMin>(call, call.arg(1), kAbsent));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view item : call.args_from(2)) call.reply().value(sketch->estimate(item));
  return kOk;
}

Status merge(Call& call) {
  static constexpr Error kBadCount{"CMS: invalid numkeys"};
  static constexpr Error kNoKeys{"CMS: Number of keys must be positive"};
  static constexpr Error kWrongCount{"CMS: wrong number of keys"};
  static constexpr Error kWrongWeights{"CMS: wrong number of keys/weights"};
  static constexpr Error kBadWeight{"CMS: invalid weight value"};
  static constexpr Error kUnlike{"CMS: width/depth is not equal"};
  static constexpr Error kOverflow{"CMS: MERGE overflow"};
  auto target = RK_TRY(edit_existing<CountMin>(call, kAbsent));
  const int64_t count = RK_TRY(parse_integer(call.arg(2), kBadCount));
  if (count <= 0) return kNoKeys;
  const Argv words = call.args_from(3);
  const int64_t key_count =
      std::ranges::find_if(words, [](auto word) { return equals_ignoring_case(word, "WEIGHTS"); }) -
      words.begin();
  const bool weighted = key_count < std::ssize(words);
  if (key_count != count || (weighted && std::ssize(words) != 2 * count + 1))
    return weighted ? kWrongWeights : kWrongCount;

  const CountMin::Header shape = target->header();
  std::vector<CountMin::Source> sources;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t weight = weighted ? RK_TRY(parse_integer(words[count + 1 + i], kBadWeight)) : 1;
    const auto source = RK_TRY(read_existing<CountMin>(call, words[i], kAbsent));
    if (source->header().width != shape.width || source->header().depth != shape.depth) return kUnlike;
    sources.push_back({source->view(), weight});
  }
  if (!target->assign_sum(sources)) return kOverflow;
  return call.reply().ok();
}

Status info(Call& call) {
  const CountMin::Header header = RK_TRY(read_existing<CountMin>(call, call.arg(1), kAbsent))->header();
  const TitledNumber figures[] = {{"width", header.width}, {"depth", header.depth}, {"count", header.total}};
  return reply_with_figures(call.reply(), figures);
}

constexpr Group kCountMinGroup{"cms", "Count-min sketches", "cms", Group::Prefetch::kEntry, &kSketchModule};

// clang-format off
constexpr Command kCommands[] = {
    {"cms.initbydim", init<parse_dimensions>, exactly(4), kWrite | kGrows, {key(use::kInsert)},
     "key width depth", "Creates a count-min sketch of a given size.", kInFast},
    {"cms.initbyprob", init<parse_error_bounds>, exactly(4), kWrite | kGrows, {key(use::kInsert)},
     "key error probability", "Creates a count-min sketch that is large enough for a given error.", kInFast},
    {"cms.incrby", incrby, min_words(4), kWrite | kGrows | kQuick, {key(use::kReadUpdate)},
     "key item increment [item increment ...]", "Counts items in a count-min sketch, and gives their estimates."},
    {"cms.query", query, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key item [item ...]", "Estimates how often items have been counted."},
    {"cms.merge", merge, min_words(4), kWrite | kGrows, {key(use::kUpdate), counted_keys(use::kRead, 2)},
     "destination numkeys key [key ...] [WEIGHTS weight [weight ...]]",
     "Replaces the counts of a sketch with the sum of other sketches."},
    {"cms.info", info, exactly(2), kRead | kQuick, {key(use::kPeek)},
     "key", "Gives a count-min sketch's width, depth and total count.", kInFast},
};
// clang-format on

}  // namespace

void install_count_min_sketches(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<SketchType<CountMin>>());
  engine.commands.add(kCountMinGroup, kCommands);
}

}  // namespace rk
