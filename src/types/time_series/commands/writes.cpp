// The commands that create and change a series.

#include <fast_float/fast_float.h>

#include "redkite/config/config.hpp"
#include "types/time_series/commands/common.hpp"
#include "types/time_series/compaction.hpp"
#include "types/time_series/settings.hpp"

namespace rk::series {
namespace {

constexpr Event kCreated{"ts.create", kModuleEvents};
constexpr Event kAltered{"ts.alter", kModuleEvents};
constexpr Event kAdded{"ts.add", kModuleEvents};
constexpr Event kIncreased{"ts.incrby", kModuleEvents};
constexpr Event kDecreased{"ts.decrby", kModuleEvents};
constexpr Event kDeleted{"ts.del", kModuleEvents};
constexpr Event kRuleFrom{"ts.createrule:src", kModuleEvents};
constexpr Event kRuleTo{"ts.createrule:dest", kModuleEvents};
constexpr Event kNoRuleFrom{"ts.deleterule:src", kModuleEvents};
constexpr Event kNoRuleTo{"ts.deleterule:dest", kModuleEvents};

constexpr Error kNotSeries{"ERR TSDB: the key is not a TSDB key"};
constexpr Error kBadTime{"ERR TSDB: invalid timestamp"};

struct Definition {
  Options options;
  std::optional<Labels> labels;
};

Result<DuplicatePolicy> parse_policy(Argv words) {
  static constexpr Error kMissing{"ERR TSDB: Couldn't parse DUPLICATE_POLICY"};
  static constexpr Error kUnknown{"ERR TSDB: Unknown DUPLICATE_POLICY"};
  if (words.empty()) return kMissing;
  for (int i = 0; i <= static_cast<int>(DuplicatePolicy::kSum); ++i) {
    if (equals_ignoring_case(words[0], name_of(static_cast<DuplicatePolicy>(i))))
      return static_cast<DuplicatePolicy>(i);
  }
  return kUnknown;
}

Result<Labels> parse_labels(Argv words) {
  static constexpr Error kMalformed{"ERR TSDB: Couldn't parse LABELS"};
  Labels labels;
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    const std::string_view value = words[i + 1];
    if (words[i].empty() || value.empty() || value.find_first_of("(),") != std::string_view::npos)
      return kMalformed;
    labels.add(words[i], value);
  }
  return labels;
}

// What the words leave out is taken from `options`.
Result<Definition> parse_definition(const Call& call, Argv words, Options options) {
  static constexpr Error kBadRetention{"ERR TSDB: Couldn't parse RETENTION"};
  static constexpr Error kNegativeRetention{"TSDB: Couldn't parse RETENTION"};
  static constexpr Error kNoChunkSize{"ERR TSDB: Couldn't parse CHUNK_SIZE"};
  static constexpr Error kBadEncoding{"ERR TSDB: unknown ENCODING parameter"};
  static constexpr Error kBadIgnore{"ERR TSDB: Couldn't parse IGNORE"};
  static constexpr Error kNegativeIgnore{"ERR TSDB: IGNORE arguments cannot be negative"};
  std::optional<Labels> labels;
  if (const auto rest = words_after(words, "LABELS")) labels = RK_TRY(parse_labels(*rest));
  if (const auto rest = words_after(words, "RETENTION")) {
    const auto retention = integer_at(*rest, 0);
    if (!retention) return kBadRetention;
    if (*retention < 0) return kNegativeRetention;
    options.retention_ms = *retention;
  }
  if (const auto rest = words_after(words, "CHUNK_SIZE")) {
    const auto bytes = integer_at(*rest, 0);
    if (!bytes) return kNoChunkSize;
    if (!is_chunk_size(*bytes)) return fail("ERR {}", kBadChunkSize);
    options.chunk_bytes = *bytes;
  }
  if (const auto rest = words_after(words, "ENCODING")) {
    if (rest->empty()) return wrong_arity(call.command());
    const bool is_compressed = Args(*rest).take("COMPRESSED");
    if (!is_compressed && !Args(*rest).take("UNCOMPRESSED")) return kBadEncoding;
    options.encoding = is_compressed ? Encoding::kCompressed : Encoding::kUncompressed;
  } else if (words_after(words, "UNCOMPRESSED")) {
    options.encoding = Encoding::kUncompressed;
  }
  if (const auto rest = words_after(words, "DUPLICATE_POLICY"))
    options.on_duplicate = RK_TRY(parse_policy(*rest));
  if (const auto rest = words_after(words, "IGNORE")) {
    if (rest->size() < 2) return kBadIgnore;
    const int64_t ignored_ms = RK_TRY(parse_integer((*rest)[0], kBadIgnore));
    options.ignored_change = RK_TRY(parse_double((*rest)[1], kBadIgnore));
    if (ignored_ms < 0 || options.ignored_change < 0) return kNegativeIgnore;
    options.ignored_ms = ignored_ms;
  }
  return Definition{options, std::move(labels)};
}

Result<Definition> parse_new_definition(const Call& call, Argv words) {
  return parse_definition(call, words, call.config().of<SeriesSettings>().defaults());
}

// A number as JSON spells it, or NaN.
std::optional<double> to_sample_value(std::string_view text) {
  if (const auto whole = to_integer(text)) return static_cast<double>(*whole);
  const std::string_view digits = text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (equals_ignoring_case(digits, "nan")) return NAN;
  const auto has_digit_at = [&](size_t at) { return at < digits.size() && is_digit(digits[at]); };
  const size_t point = digits.find('.');
  if (!has_digit_at(0) || text[0] == '+' || (digits[0] == '0' && has_digit_at(1)) ||
      (point != std::string_view::npos && !has_digit_at(point + 1)))
    return std::nullopt;
  double value = 0;
  if (fast_float::from_chars(text.begin(), text.end(), value).ptr != text.end() || std::isinf(value))
    return std::nullopt;
  return value;
}

Result<Sample> parse_sample(const Call& call, std::string_view time_text, std::string_view value_text) {
  static constexpr Error kBadValue{"ERR TSDB: invalid value"};
  static constexpr Error kNegative{"ERR TSDB: invalid timestamp, must be a nonnegative integer"};
  const auto value = to_sample_value(value_text);
  if (!value) return kBadValue;
  const int64_t time = time_text == "*" ? call.now() : RK_TRY(parse_integer(time_text, kBadTime));
  if (time < 0) return kNegative;
  return Sample{static_cast<Time>(time), *value};
}

// The replay names every option, since whoever follows may have other settings.
Series& create_series(Call& call, SeriesKey& value, std::string_view key, Definition definition) {
  const Options& options = definition.options;
  Series& series = value.create(options);
  if (definition.labels) series.set_labels(std::move(*definition.labels));
  if (!call.wants_replay()) return series;
  const NumberText retention(options.retention_ms);
  const NumberText chunk_bytes(options.chunk_bytes);
  const NumberText ignored_ms(options.ignored_ms);
  const NumberText ignored_change(options.ignored_change);
  std::vector<std::string_view> words = {"TS.CREATE",        key,
                                         "RETENTION",        retention,
                                         "ENCODING",         name_of(options.encoding),
                                         "CHUNK_SIZE",       chunk_bytes,
                                         "DUPLICATE_POLICY", name_of(options.on_duplicate),
                                         "IGNORE",           ignored_ms,
                                         ignored_change,     "LABELS"};
  for (const Label label : series.labels()) words.insert(words.end(), {label.name, label.value});
  call.replay_words(words);
  return series;
}

// For a command that adds a sample to a missing key.
void create_with_default_rules(Call& call, SeriesKey& value, Definition definition) {
  const std::string_view key = call.arg(1);
  const auto& settings = call.config().of<SeriesSettings>();
  Series& source = create_series(call, value, key, std::move(definition));
  for (const DefaultRules::One& rule : settings.rules->all) {
    const std::string aggregator = uppercase(name_of(rule.aggregator));
    std::string name = fmt::format("{}_{}_{}", key, aggregator, rule.buckets.duration);
    if (rule.buckets.alignment != 0) name += fmt::format("_{}", rule.buckets.alignment);
    if (call.keyspace().has_slots() && hash_slot_of(name) != hash_slot_of(key)) continue;
    auto destination = call.edit<SeriesKey>(name, event::kNone);
    if (!destination.ok() || destination->exists()) continue;
    Definition summary{settings.defaults(), source.labels()};
    summary.options.retention_ms = rule.retention_ms;
    summary.labels->add("aggregation", aggregator);
    summary.labels->add("time_bucket", NumberText(rule.buckets.duration));
    link(source, key, create_series(call, **destination, name, std::move(summary)),
         {name, rule.aggregator, rule.buckets});
    call.replay_as("TS.CREATERULE", key, name, "AGGREGATION", aggregator, rule.buckets.duration,
                   rule.buckets.alignment);
  }
}

Result<double> resolve_duplicate(DuplicatePolicy policy, double old_value, double new_value) {
  static constexpr Error kBlocked{
      "ERR TSDB: Error at upsert, update is not supported when DUPLICATE_POLICY is set to BLOCK mode, or "
      "either "
      "current or new value is NaN and DUPLICATE_POLICY is MAX/MIN/SUM"};
  using enum DuplicatePolicy;
  if (policy == kLast) return std::isnan(new_value) ? old_value : new_value;
  if (policy == kFirst) return std::isnan(old_value) ? new_value : old_value;
  if (policy == kBlock || std::isnan(old_value) != std::isnan(new_value)) return kBlocked;
  if (policy == kSum) return old_value + new_value;
  return policy == kMin ? std::min(old_value, new_value) : std::max(old_value, new_value);
}

// Gives the sample's time, or that of the last sample if this one is ignored.
Result<Time> add_sample(Call& call, SeriesKey& key, Sample sample, DuplicatePolicy policy) {
  static constexpr Error kTooOld{"ERR TSDB: Timestamp is older than retention"};
  const Series& series = key.series();
  const auto last = series.empty() ? std::nullopt : std::optional(series.last());
  if (last && policy == DuplicatePolicy::kLast && sample.time >= last->time &&
      sample.time - last->time <= series.options.ignored_ms &&
      std::abs(sample.value - last->value) <= series.options.ignored_change &&
      rule_feeding(call, series) == nullptr)
    return last->time;
  const bool is_newest = !last || sample.time > last->time;
  if (!is_newest) {
    if (sample.time < series.earliest_kept()) return kTooOld;
    Samples old;
    series.read(sample.time, sample.time, old);
    if (!old.empty()) sample.value = RK_TRY(resolve_duplicate(policy, old[0].value, sample.value));
  }
  Series& changed = key.change();
  changed.put(sample);
  if (changed.links && is_newest) compact_appended(call, changed, last);
  if (changed.links && !is_newest) compact_changed(call, changed, sample.time, sample.time);
  return sample.time;
}

Result<Edit<SeriesKey>> edit_or_refuse(Call& call, std::string_view key, const Event& event,
                                       const Error& refusal) {
  auto edit = call.edit<SeriesKey>(key, event);
  if (!edit.ok()) return refusal;
  return edit;
}

Result<Edit<SeriesKey>> edit_existing(Call& call, std::string_view key, const Event& event) {
  auto edit = RK_TRY(edit_or_refuse(call, key, event, kOtherType));
  if (!edit.exists()) return kNoSeries;
  return edit;
}

Status ts_create(Call& call) {
  static constexpr Error kExists{"ERR TSDB: key already exists"};
  Definition definition = RK_TRY(parse_new_definition(call, call.args_from(2)));
  auto key = RK_TRY(edit_or_refuse(call, call.arg(1), kCreated, kExists));
  if (key.exists()) return kExists;
  create_series(call, *key, call.arg(1), std::move(definition));
  return call.reply().ok();
}

Status ts_alter(Call& call) {
  auto key = edit_existing(call, call.arg(1), kAltered);
  const Options old = key.ok() ? (*key)->series().options : Options();
  Definition definition = RK_TRY(parse_definition(call, call.args_from(2), old));
  if (!key.ok()) return key.status();
  Series& series = (*key)->change();
  series.options = definition.options;
  series.options.encoding = old.encoding;
  if (definition.labels) series.set_labels(std::move(*definition.labels));
  return call.reply().ok();
}

Status ts_add(Call& call) {
  const Sample sample = RK_TRY(parse_sample(call, call.arg(2), call.arg(3)));
  auto key = RK_TRY(edit_or_refuse(call, call.arg(1), kAdded, kNotSeries));
  const bool is_new = !key.exists();
  if (is_new) create_with_default_rules(call, *key, RK_TRY(parse_new_definition(call, call.args_from(4))));
  const auto given =
      is_new || call.arg_count() == 4 ? std::nullopt : words_after(call.args_from(4), "ON_DUPLICATE");
  const DuplicatePolicy policy = given ? RK_TRY(parse_policy(*given)) : key->series().options.on_duplicate;
  const Time time = RK_TRY(add_sample(call, *key, sample, policy));
  if (key.changed() && (is_new || call.arg(2) == "*"))
    call.replay_as("TS.ADD", call.arg(1), sample.time, call.arg(3), "ON_DUPLICATE", name_of(policy));
  return call.reply().value(time);
}

Status add_one_of_many(Call& call, Argv words, std::vector<std::string_view>* replay, std::string_view now) {
  const Sample sample = RK_TRY(parse_sample(call, words[1], words[2]));
  auto key = RK_TRY(edit_or_refuse(call, words[0], kAdded, kNotSeries));
  if (!key.exists()) return kNotSeries;
  const Time time = RK_TRY(add_sample(call, *key, sample, key->series().options.on_duplicate));
  if (replay != nullptr && key.changed())
    replay->insert(replay->end(), {words[0], words[1] == "*" ? now : words[1], words[2]});
  return call.reply().value(time);
}

Status ts_madd(Call& call) {
  if (call.arg_count() % 3 != 1) return wrong_arity(call.command());
  const NumberText now(call.now());
  std::vector<std::string_view> replay;
  if (call.wants_replay()) replay.emplace_back("TS.MADD");
  call.reply().array(call.arg_count() / 3);
  for (Args args(call.args_from(1)); args.more();) {
    const Status status = add_one_of_many(call, args.next(3), replay.empty() ? nullptr : &replay, now);
    if (!status.ok()) call.reply().error(status.error());
  }
  if (replay.size() > 1) call.replay_words(replay);
  return kOk;
}

template <int kSign>
Status ts_incrby(Call& call) {
  static constexpr Error kBadStep{"ERR TSDB: invalid increase/decrease value"};
  static constexpr Error kNotNewest{
      "TSDB: timestamp must be equal to or higher than the maximum existing timestamp"};
  static constexpr Error kOfNan{"ERR TSDB: cannot increment/decrement NaN value"};
  auto key = RK_TRY(edit_or_refuse(call, call.arg(1), kSign > 0 ? kIncreased : kDecreased, kOtherType));
  const double step = RK_TRY(parse_double(call.arg(2), kBadStep));
  Time time = call.now();
  if (const auto rest = words_after(call.args_from(3), "TIMESTAMP"); rest && !Args(*rest).take("*")) {
    if (rest->empty()) return kBadTime;
    time = RK_TRY(parse_integer_between((*rest)[0], 0, INT64_MAX, kBadTime));
  }
  if (!key.exists())
    create_with_default_rules(call, *key, RK_TRY(parse_new_definition(call, call.args_from(3))));
  const Sample last = key->series().empty() ? Sample{0, 0} : key->series().last();
  if (time < last.time) return kNotNewest;
  if (std::isnan(last.value)) return kOfNan;
  const Time added =
      RK_TRY(add_sample(call, *key, {time, last.value + kSign * step}, DuplicatePolicy::kLast));
  if (key.changed()) call.replay_as(call.arg(0), call.arg(1), call.arg(2), "TIMESTAMP", time);
  return call.reply().value(added);
}

Status ts_del(Call& call) {
  static constexpr Error kPastRetention{
      "ERR TSDB: When a series has compactions, deleting samples or compaction buckets beyond the series "
      "retention period is not possible"};
  Query span;
  RK_TRY(parse_span(call.args_from(2), span));
  auto key = RK_TRY(edit_existing(call, call.arg(1), kDeleted));
  if (const Links* links = key->series().links.get()) {
    for (const Rule& rule : links->rules) {
      if (rule.buckets.start_of(span.from) < key->series().earliest_kept() && holds(call, *links, rule))
        return kPastRetention;
    }
  }
  Series& series = key->change();
  const size_t count = series.erase(span.from, span.to);
  if (series.links && span.from <= span.to) compact_changed(call, series, span.from, span.to);
  return call.reply().value(count);
}

Status ts_createrule(Call& call) {
  static constexpr Error kNotOne{"ERR TSDB: CREATERULE requires exactly one aggregation type"};
  static constexpr Error kBadAlignment{"ERR TSDB: Couldn't parse alignTimestamp"};
  static constexpr Error kSameKey{"ERR TSDB: the source key and destination key should be different"};
  static constexpr Error kSourceIsFed{"ERR TSDB: the source key already has a source rule"};
  static constexpr Error kDestinationIsFed{"ERR TSDB: the destination key already has a src rule"};
  static constexpr Error kDestinationFeeds{"ERR TSDB: the destination key already has a dst rule"};
  if (call.arg_count() < 6 || call.arg_count() > 7 || !equals_ignoring_case(call.arg(3), "AGGREGATION"))
    return wrong_arity(call.command());
  Rule rule{.destination = std::string(call.arg(2))};
  const auto lists = RK_TRY(parse_aggregation(call.args_from(4), 1, rule.buckets));
  if (lists[0].size() != 1) return kNotOne;
  rule.aggregator = lists[0][0];
  if (call.arg_count() == 7)
    rule.buckets.alignment = RK_TRY(parse_integer_between(call.arg(6), 0, INT64_MAX, kBadAlignment));
  if (call.arg(1) == call.arg(2)) return kSameKey;
  auto source = RK_TRY(edit_existing(call, call.arg(1), kRuleFrom));
  if (rule_feeding(call, source->series()) != nullptr) return kSourceIsFed;
  auto destination = RK_TRY(edit_existing(call, call.arg(2), kRuleTo));
  if (has_rules(call, destination->series())) return kDestinationFeeds;
  if (rule_feeding(call, destination->series()) != nullptr) return kDestinationIsFed;
  link(source->change(), call.arg(1), destination->change(), std::move(rule));
  source.finish();
  return call.reply().ok();
}

Status ts_deleterule(Call& call) {
  static constexpr Error kNoRule{"ERR TSDB: compaction rule does not exist"};
  auto source = RK_TRY(edit_existing(call, call.arg(1), kNoRuleFrom));
  auto destination = RK_TRY(edit_or_refuse(call, call.arg(2), kNoRuleTo, kNoRule));
  if (!destination.exists() || rule_feeding(call, destination->series()) == nullptr ||
      destination->series().links->source != call.arg(1))
    return kNoRule;
  drop_rule(source->change(), call.arg(2));
  destination->change().links.reset();
  source.finish();
  return call.reply().ok();
}

#define RK_SERIES_OPTIONS                                                                               \
  "[RETENTION milliseconds] [ENCODING COMPRESSED | UNCOMPRESSED] [CHUNK_SIZE bytes] [DUPLICATE_POLICY " \
  "policy] "                                                                                            \
  "[IGNORE milliseconds change] [LABELS label value [label value ...]]"

// clang-format off
constexpr Command kCommands[] = {
    {"ts.create", ts_create, min_words(2), kWrite | kGrows | kRewritten, {key(use::kInsert)},
     "key " RK_SERIES_OPTIONS, "Creates an empty time series.", {.categories = category::kFast}},
    {"ts.alter", ts_alter, min_words(2), kWrite | kGrows, {key(use::kUpdate)},
     "key [RETENTION milliseconds] [CHUNK_SIZE bytes] [DUPLICATE_POLICY policy] [IGNORE milliseconds change] "
     "[LABELS [label value ...]]", "Changes the options or labels of a series."},
    {"ts.add", ts_add, min_words(4), kWrite | kGrows | kQuick, {key(use::kInsert)},
     "key timestamp value [ON_DUPLICATE policy] " RK_SERIES_OPTIONS, "Adds a sample, and creates the series if need be."},
    {"ts.madd", ts_madd, min_words(4), kWrite | kGrows | kRewritten, {keys(use::kInsert, 1, -1, 3)},
     "key timestamp value [key timestamp value ...]", "Adds samples to series that exist."},
    {"ts.incrby", ts_incrby<1>, min_words(3), kWrite | kGrows | kRewritten | kQuick, {key(use::kUpdate)},
     "key amount [TIMESTAMP timestamp] " RK_SERIES_OPTIONS, "Adds a sample that is this much above the last one."},
    {"ts.decrby", ts_incrby<-1>, min_words(3), kWrite | kGrows | kRewritten | kQuick, {key(use::kUpdate)},
     "key amount [TIMESTAMP timestamp] " RK_SERIES_OPTIONS, "Adds a sample that is this much below the last one."},
    {"ts.del", ts_del, exactly(4), kWrite, {key(use::kRemove)},
     "key from to", "Deletes the samples in a range of time."},
    {"ts.createrule", ts_createrule, min_words(5), kWrite | kFast, {key(use::kReadUpdate), key(use::kUpdate, 2)},
     "source destination AGGREGATION aggregator milliseconds [alignment]",
     "Keeps one series as a summary of another.", {.not_in = category::kFast}},
    {"ts.deleterule", ts_deleterule, exactly(3), kWrite, {key(use::kUpdate), key(use::kUpdate, 2)},
     "source destination", "Ends a compaction rule.", {.categories = category::kFast}},
};
// clang-format on

#undef RK_SERIES_OPTIONS

}  // namespace

void add_write_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::series
