// TDIGEST.*, with the arguments and replies of Redis 8.

#include "types/sketch/commands.hpp"

#include <cmath>

#include "redkite/engine/engine.hpp"
#include "types/common/module_type.hpp"
#include "types/t_digest/t_digest.hpp"

namespace rk {
namespace {

constexpr Error kAbsent{"ERR T-Digest: key does not exist"};
constexpr Error kWrongKeyword{"ERR T-Digest: wrong keyword"};
constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

Result<const Distribution*> read_digest(Call& call, std::string_view key) {
  return &RK_TRY(read_existing<TDigest>(call, key, kAbsent))->distribution();
}

Result<int64_t> parse_compression(const Call& call, std::string_view text) {
  static constexpr Error kBad{"ERR T-Digest: error parsing compression parameter"};
  static constexpr Error kNotPositive{"ERR T-Digest: compression parameter needs to be a positive integer"};
  static constexpr Error kTooLarge{"ERR T-Digest: allocation failed"};
  const int64_t compression = RK_TRY(parse_integer(text, kBad));
  if (compression <= 0) return kNotPositive;
  if (compression > (is_replayed(call) ? INT32_MAX : 100'000)) return kTooLarge;
  return compression;
}

Status create(Call& call) {
  static constexpr Error kExists{"ERR T-Digest: key already exists"};
  if (call.arg_count() != 2 && call.arg_count() != 4) return wrong_arity(call.command());
  auto digest = RK_TRY(call.edit<TDigest>(call.arg(1), event::kNone));
  if (digest.exists()) return kExists;
  int64_t compression = 100;
  if (Args args(call.args_from(2)); args.more()) {
    if (!args.take("COMPRESSION")) return kWrongKeyword;
    compression = RK_TRY(parse_compression(call, args.next()));
  }
  digest->assign(std::make_unique<Distribution>(compression), kNever);
  return call.reply().ok();
}

Status reset(Call& call) {
  auto digest = RK_TRY(edit_existing<TDigest>(call, kAbsent));
  digest->assign(std::make_unique<Distribution>(digest->distribution().compression()), digest->deadline());
  return call.reply().ok();
}

Status add(Call& call) {
  static constexpr Error kBad{"ERR T-Digest: error parsing val parameter"};
  static constexpr Error kNotFinite{"ERR T-Digest: val parameter needs to be a finite number"};
  auto digest = RK_TRY(edit_existing<TDigest>(call, kAbsent));
  std::vector<double> values;
  values.reserve(call.arg_count() - 2);
  for (const std::string_view word : call.args_from(2)) {
    values.push_back(RK_TRY(parse_double(word, kBad)));
    if (!std::isfinite(values.back())) return kNotFinite;
  }
  Distribution& distribution = digest->change();
  for (const double value : values) distribution.add(value);
  return call.reply().ok();
}

Status merge(Call& call) {
  static constexpr Error kBadCount{"ERR T-Digest: error parsing numkeys"};
  static constexpr Error kNoKeys{"ERR T-Digest: numkeys needs to be a positive integer"};
  static constexpr Error kOverflow{"ERR T-Digest: overflow detected"};
  auto target = RK_TRY(call.edit<TDigest>(call.arg(1), event::kNone));
  const int64_t count = RK_TRY(parse_integer(call.arg(2), kBadCount));
  if (count <= 0) return kNoKeys;
  Args args(call.args_from(3));
  if (static_cast<size_t>(count) > args.remaining()) return wrong_arity(call.command());
  const Argv keys = args.next(count);
  std::optional<int64_t> compression;
  bool keeps_target = target.exists();
  while (args.more()) {
    if (args.take("OVERRIDE")) {
      keeps_target = false;
    } else if (args.take("COMPRESSION")) {
      if (!args.more()) return wrong_arity(call.command());
      compression = RK_TRY(parse_compression(call, args.next()));
    } else {
      return kWrongKeyword;
    }
  }

  std::vector<const Distribution*> sources;
  if (keeps_target) sources.push_back(&target->distribution());
  for (const std::string_view key : keys) sources.push_back(RK_TRY(read_digest(call, key)));
  const Distribution* model =
      keeps_target ? sources[0] : std::ranges::max(sources, {}, &Distribution::compression);
  auto merged = std::make_unique<Distribution>(compression.value_or(model->compression()));
  for (const Distribution* source : sources) merged->add(*source);
  if (merged->weight() > Distribution::kMostWeight) return kOverflow;
  target->assign(std::move(merged), kNever);
  return call.reply().ok();
}

template <double (Distribution::*extreme)() const>
Status give_extreme(Call& call) {
  const Distribution& digest = *RK_TRY(read_digest(call, call.arg(1)));
  return call.reply().real(digest.size() == 0 ? kNoValue : (digest.*extreme)());
}

// Answers for each argument after the key. An empty digest gives `if_empty`.
Status answer_each(Call& call, auto parse, auto if_empty, auto answer) {
  const Distribution& digest = *RK_TRY(read_digest(call, call.arg(1)));
  const Argv words = call.args_from(2);
  // Every word is checked before the reply begins. The usual single one is parsed only once.
  const double first = RK_TRY(parse(words[0]));
  for (const std::string_view word : words.subspan(1)) RK_TRY(parse(word));
  call.reply().array(words.size());
  for (size_t i = 0; i < words.size(); ++i)
    call.reply().value(digest.size() == 0 ? if_empty
                                          : answer(digest.summary(), i == 0 ? first : *parse(words[i])));
  return kOk;
}

Status quantile(Call& call) {
  static constexpr Error kBad{"ERR T-Digest: error parsing quantile"};
  static constexpr Error kOutOfRange{"ERR T-Digest: quantile should be in [0,1]"};
  const auto parse = [](std::string_view word) -> Result<double> {
    const double fraction = RK_TRY(parse_double(word, kBad));
    if (fraction < 0 || fraction > 1) return kOutOfRange;
    return fraction;
  };
  return answer_each(call, parse, kNoValue, std::mem_fn(&Summary::quantile));
}

Status cdf(Call& call) {
  static constexpr Error kBad{"ERR T-Digest: error parsing cdf"};
  const auto parse = [](std::string_view word) { return parse_double(word, kBad); };
  return answer_each(call, parse, kNoValue, std::mem_fn(&Summary::fraction_below));
}

enum class From { kLowest, kHighest };

template <From from>
Status rank(Call& call) {
  static constexpr Error kBad{"ERR T-Digest: error parsing value"};
  const auto parse = [](std::string_view word) { return parse_double(word, kBad); };
  return answer_each(call, parse, int64_t{-2}, [](const Summary& summary, double value) -> int64_t {
    const auto count = static_cast<int64_t>(summary.weight);
    if (value < summary.min) return from == From::kLowest ? -1 : count;
    if (value > summary.max) return from == From::kLowest ? count : -1;
    // From either end, a half is rounded down.
    const double below = summary.fraction_below(value) * summary.weight;
    return from == From::kLowest ? static_cast<int64_t>(std::ceil(below - 0.5)) : count - std::llround(below);
  });
}

template <From from>
Status by_rank(Call& call) {
  static constexpr Error kBad{"ERR T-Digest: error parsing rank"};
  static constexpr Error kNegative{"ERR T-Digest: rank needs to be non negative"};
  const auto parse = [](std::string_view word) -> Result<double> {
    const int64_t place = RK_TRY(parse_integer(word, kBad));
    if (place < 0) return kNegative;
    return static_cast<double>(place);
  };
  return answer_each(call, parse, kNoValue, [](const Summary& summary, double place) {
    if (place >= summary.weight) return from == From::kLowest ? kInfinity : -kInfinity;
    if (place == 0) return from == From::kLowest ? summary.min : summary.max;
    return summary.quantile((from == From::kLowest ? place : summary.weight - 1 - place) / summary.weight);
  });
}

Status trimmed_mean(Call& call) {
  static constexpr Error kBadLow{"ERR T-Digest: error parsing low_cut_percentile"};
  static constexpr Error kBadHigh{"ERR T-Digest: error parsing high_cut_percentile"};
  static constexpr Error kOutOfRange{
      "ERR T-Digest: low_cut_percentile and high_cut_percentile should be in [0,1]"};
  static constexpr Error kBackwards{
      "ERR T-Digest: low_cut_percentile should be lower than high_cut_percentile"};
  const Distribution& digest = *RK_TRY(read_digest(call, call.arg(1)));
  const double low = RK_TRY(parse_double(call.arg(2), kBadLow));
  const double high = RK_TRY(parse_double(call.arg(3), kBadHigh));
  if (std::min(low, high) < 0 || std::max(low, high) > 1) return kOutOfRange;
  if (low >= high) return kBackwards;
  return call.reply().real(digest.size() == 0 ? kNoValue : digest.summary().trimmed_mean(low, high));
}

Status info(Call& call) {
  const Distribution& digest = *RK_TRY(read_digest(call, call.arg(1)));
  const Distribution::Progress& progress = digest.progress();
  const TitledNumber figures[] = {{"Compression", digest.compression()},
                                  {"Capacity", digest.capacity()},
                                  {"Merged nodes", progress.joined_nodes},
                                  {"Unmerged nodes", digest.size() - progress.joined_nodes},
                                  {"Merged weight", std::llround(progress.joined_weight)},
                                  {"Unmerged weight", std::llround(digest.weight() - progress.joined_weight)},
                                  {"Observations", std::llround(digest.weight())},
                                  {"Total compressions", progress.joins},
                                  {"Memory usage", digest.memory_bytes()}};
  return reply_with_figures(call.reply(), figures);
}

class TDigestType final : public ModuleType<TDigest> {
 public:
  TDigestType() : ModuleType({"TDIS-TYPE", 0}) {}

  void save_items(rdb::ModuleOutput& out, const TDigest& digest) const override {
    digest.distribution().save(out);
  }
  void load_items(rdb::ModuleInput& in, TDigest& digest) const override {
    digest.assign(Distribution::load_from(in), digest.deadline());
  }
};

constexpr uint32_t kAsks = kRead | kQuick;

constexpr Group kTDigestGroup{
    .name = "tdigest", .title = "t-digests", .category = "tdigest", .module = &kSketchModule};

// clang-format off
constexpr Command kCommands[] = {
    {"tdigest.create", create, min_words(2), kWrite | kGrows | kQuick, {key(use::kInsert)},
     "key [COMPRESSION compression]", "Creates an empty t-digest.", kInFast},
    {"tdigest.reset", reset, exactly(2), kWrite | kGrows | kQuick, {key(use::kUpdate)},
     "key", "Empties a t-digest.", kInFast},
    {"tdigest.add", add, min_words(3), kWrite | kGrows | kQuick, {key(use::kInsert)},
     "key value [value ...]", "Adds observations to a t-digest."},
    {"tdigest.merge", merge, min_words(4), kWrite | kGrows, {key(use::kUpdate), counted_keys(use::kRead, 2)},
     "destination numkeys key [key ...] [COMPRESSION compression] [OVERRIDE]",
     "Adds the observations of some t-digests to another."},
    {"tdigest.min", give_extreme<&Distribution::min>, exactly(2), kAsks, {key(use::kRead)},
     "key", "Gives the smallest observation.", kInFast},
    {"tdigest.max", give_extreme<&Distribution::max>, exactly(2), kAsks, {key(use::kRead)},
     "key", "Gives the largest observation.", kInFast},
    {"tdigest.quantile", quantile, min_words(3), kAsks, {key(use::kRead)},
     "key fraction [fraction ...]", "Estimates the value below which a fraction of the observations lie.", kInFast},
    {"tdigest.cdf", cdf, min_words(3), kAsks, {key(use::kRead)},
     "key value [value ...]", "Estimates the fraction of the observations that lie below a value.", kInFast},
    {"tdigest.rank", rank<From::kLowest>, min_words(3), kAsks, {key(use::kRead)},
     "key value [value ...]", "Estimates how many observations lie below a value.", kInFast},
    {"tdigest.revrank", rank<From::kHighest>, min_words(3), kAsks, {key(use::kRead)},
     "key value [value ...]", "Estimates how many observations lie above a value.", kInFast},
    {"tdigest.byrank", by_rank<From::kLowest>, min_words(3), kAsks, {key(use::kRead)},
     "key rank [rank ...]", "Estimates the observation at a rank, counted from the smallest.", kInFast},
    {"tdigest.byrevrank", by_rank<From::kHighest>, min_words(3), kAsks, {key(use::kRead)},
     "key rank [rank ...]", "Estimates the observation at a rank, counted from the largest.", kInFast},
    {"tdigest.trimmed_mean", trimmed_mean, exactly(4), kAsks, {key(use::kRead)},
     "key low_fraction high_fraction", "Estimates the mean of the observations between two quantiles."},
    {"tdigest.info", info, exactly(2), kAsks, {key(use::kPeek)},
     "key", "Describes a t-digest.", kInFast},
};
// clang-format on

}  // namespace

void install_t_digests(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<TDigestType>());
  engine.commands.add(kTDigestGroup, kCommands);
}

}  // namespace rk
