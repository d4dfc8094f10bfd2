// The descriptor of time series, and how they are saved.

#include <cfloat>

#include "redkite/base/memory/scratch.hpp"
#include "redkite/config/config.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "types/common/module_type.hpp"
#include "types/time_series/commands/common.hpp"
#include "types/time_series/compaction.hpp"
#include "types/time_series/label_index.hpp"
#include "types/time_series/settings.hpp"

namespace rk::series {
namespace {

constexpr rdb::ModuleId kSeriesId{"TSDB-TYPE", 9};
constexpr unsigned kOldestVersion = 6;
constexpr unsigned kVersionWithIgnore = 8;
constexpr unsigned kVersionWithNan = 9;
constexpr uint64_t kNoBucket = UINT64_MAX;
constexpr const char* kDamagedSeries = "a time series is damaged";

void save_open_bucket(rdb::ModuleOutput& out, const Rule& rule) {
  using enum Aggregator;
  const Summary& open = rule.open;
  const Sample point = open.last_point.value_or(Sample{0, 0});
  const Time start = rule.open_start.value_or(0);
  switch (rule.aggregator) {
    case kMin:
    case kMax:
    case kRange:
      out.float64(open.count > 0 ? open.max : -DBL_MAX);
      return out.float64(open.count > 0 ? open.min : DBL_MAX);
    case kAvg:
      out.float64(std::isfinite(open.sum) ? open.sum : open.result(kAvg));
      out.float64(static_cast<double>(open.count));
      return out.number(std::isfinite(open.sum) ? 0 : 1);
    case kFirst:
      out.float64(open.first);
      return out.number(open.count == 0 ? 1 : 0);
    case kStdP:
    case kStdS:
    case kVarP:
    case kVarS:
      out.float64(open.sum);
      out.float64(open.squares);
      return out.number(open.count);
    case kTwa:
      out.float64(open.area);
      out.number(point.time);
      out.float64(point.value);
      for (const uint64_t number :
           std::array<uint64_t, 7>{start, rule.buckets.end_of(start), open.first_point_time, point.time,
                                   open.last_point ? 0U : 1U, open.count, 0})
        out.number(number);
      return;
    default:
      return out.float64(open.result(rule.aggregator));
  }
}

uint64_t load_count(rdb::ModuleInput& in) {
  const double count = in.float64();
  rdb::require(count >= 0 && count < 0x1p63, kDamagedSeries);
  return static_cast<uint64_t>(count);
}

// Fills in only what this aggregator needs. `count` is 1 where a file does not say how many.
Summary load_open_bucket(rdb::ModuleInput& in, Aggregator aggregator) {
  using enum Aggregator;
  Summary open{.count = 1};
  switch (aggregator) {
    case kMin:
    case kMax:
    case kRange:
      open.max = in.float64();
      open.min = in.float64();
      break;
    case kSum:
      open.sum = in.float64();
      break;
    case kLast:
      open.last = in.float64();
      break;
    case kCount:
    case kCountAll:
      open.count = load_count(in);
      break;
    case kCountNan:
      open.nans = load_count(in);
      break;
    case kAvg:
      open.sum = in.float64();
      open.count = load_count(in);
      open.scaled_sum = open.sum * Summary::kScale;
      if (in.number() != 0) {  // The sum has overflowed, and the file has the average.
        open.scaled_sum *= static_cast<double>(open.count);
        open.sum = INFINITY;
      }
      break;
    case kFirst:
      open.first = in.float64();
      in.number();
      break;
    case kTwa: {
      open.area = in.float64();
      open.last_point = Sample{in.number(), in.float64()};
      std::array<uint64_t, 7> numbers{};
      for (uint64_t& number : numbers) number = in.number();
      open.first_point_time = numbers[2];
      break;
    }
    default:
      open.sum = in.float64();
      open.squares = in.float64();
      open.count = in.number();
  }
  return open;
}

Time load_time(rdb::ModuleInput& in) {
  const Time time = in.number();
  rdb::require(time <= kLatest, kDamagedSeries);
  return time;
}

Rule load_rule(rdb::ModuleInput& in) {
  Rule rule{.destination = std::string(in.string())};
  rule.buckets = {load_time(in), load_time(in)};
  const uint64_t aggregator = in.number();
  const uint64_t start = in.number();
  rdb::require(rule.buckets.duration > 0 && aggregator >= 1 &&
                   aggregator <= static_cast<uint64_t>(Aggregator::kCountAll) &&
                   (start <= kLatest || start == kNoBucket),
               kDamagedSeries);
  rule.aggregator = static_cast<Aggregator>(aggregator);
  if (start != kNoBucket) rule.open_start = start;
  const bool has_input = in.version() < kVersionWithNan || in.number() != 0;
  const Summary open = load_open_bucket(in, rule.aggregator);
  if (has_input && rule.open_start) rule.open = open;
  return rule;
}

// A file does not say whether an open bucket has samples that its aggregator passes over, but LATEST must
// know.
void note_uncounted_samples(Series& series) {
  for (Rule& rule : series.links->rules) {
    if (!rule.open_start || *rule.open_start > series.last().time || rule.open.count + rule.open.nans > 0)
      continue;
    uint64_t& uncounted = rule.aggregator == Aggregator::kCountNan ? rule.open.count : rule.open.nans;
    uncounted = 1;
  }
}

// Everything before the chunks.
void save_head(rdb::ModuleOutput& out, std::string_view key, const Series& series) {
  static const Links kNoLinks;
  const Options& options = series.options;
  const Links& links = series.links ? *series.links : kNoLinks;
  const Sample last = series.empty() ? Sample{0, 0} : series.last();
  out.string(key);
  out.number(options.retention_ms);
  out.number(options.chunk_bytes);
  out.number(static_cast<uint64_t>(options.encoding) + 1);
  out.number(last.time);
  out.float64(last.value);
  out.number(series.size());
  out.number(static_cast<uint64_t>(options.on_duplicate) + 1);
  out.number(links.source ? 1 : 0);
  if (links.source) out.string(*links.source);
  out.number(options.ignored_ms);
  out.float64(options.ignored_change);
  out.number(series.labels().size());
  for (const Label label : series.labels()) {
    out.string(label.name);
    out.string(label.value);
  }
  out.number(links.rules.size());
  for (const Rule& rule : links.rules) {
    out.string(rule.destination);
    out.number(rule.buckets.duration);
    out.number(rule.buckets.alignment);
    out.number(static_cast<uint64_t>(rule.aggregator));
    out.number(rule.open_start.value_or(kNoBucket));
    out.number(rule.open.has_input_for(rule.aggregator) ? 1 : 0);
    save_open_bucket(out, rule);
  }
  // Redis's series always have a chunk.
  out.number(std::max<size_t>(series.chunks().size(), 1));
  if (series.empty()) Chunk::save_empty(out, options.encoding, options.chunk_bytes);
}

class SlicedSeries final : public rdb::SlicedValue {
 public:
  SlicedSeries(std::string_view key, const Series& series) {
    rdb::ModuleOutput items(head_);
    items.begin(kSeriesId);
    save_head(items, key, series);
    for (const auto& chunk : series.chunks()) loans_.emplace_back(*chunk);
  }

  bool write_some(rdb::Output& out) override {
    if (next_ == 0) out.buffer.append(head_.buffer.view());
    rdb::ModuleOutput items(out);
    for (size_t bytes = 0; next_ < loans_.size() && bytes < Frozen::kSliceBytes; ++next_) {
      bytes += loans_[next_]->memory_bytes();
      loans_[next_]->save(items);
      loans_[next_] = {};
    }
    if (next_ < loans_.size()) return true;
    items.end();
    return false;
  }

 private:
  rdb::Output head_{0};
  memory::TransientVector<Loan<Chunk>> loans_;
  size_t next_ = 0;
};

class SeriesType final : public ModuleType<SeriesKey> {
 public:
  explicit SeriesType(const SeriesSettings& settings) : ModuleType(kSeriesId), settings_(settings) {}

  void save_items(rdb::ModuleOutput& out, const SeriesKey& key) const override {
    save_head(out, key.entry()->key(), key.series());
    for (const auto& chunk : key.series().chunks()) chunk->save(out);
  }

  void load_items(rdb::ModuleInput& in, SeriesKey& key) const override {
    rdb::require(in.version() >= kOldestVersion, "a time series is from before RedisTimeSeries 1.8");
    Links links{.own_key = std::string(in.string())};
    Series& series = key.create({.retention_ms = load_time(in)});
    load_options(in, series.options);
    if (in.number() != 0) links.source = in.string();
    if (in.version() >= kVersionWithIgnore) {
      series.options.ignored_ms = load_time(in);
      series.options.ignored_change = in.float64();
    }
    Labels labels;
    for (size_t left = in.count(); left > 0; --left) {
      const std::string_view label = in.string();
      labels.add(label, in.string());
    }
    series.set_labels(std::move(labels));
    for (size_t left = in.count(); left > 0; --left) links.rules.push_back(load_rule(in));
    // A payload of RESTORE has no key yet. As in Redis, it brings no rules.
    if ((links.source || !links.rules.empty()) && links.own_key == key.entry()->key())
      series.links = std::make_unique<Links>(std::move(links));
    for (size_t left = in.count(); left > 0; --left) {
      Shared<Chunk> chunk = Chunk::load(in, series.options.encoding);
      if (!chunk) continue;
      rdb::require(series.empty() || chunk->first().time > series.last().time, kDamagedSeries);
      series.append_chunk(std::move(chunk));
    }
    if (series.links && !series.empty()) note_uncounted_samples(series);
  }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code /*code*/, const Entry& entry) const override {
    return std::make_unique<SlicedSeries>(entry.key(), *series_in(&entry));
  }

  // Redis leaves a series's content out of its digest.
  void digest(Digest& digest, const Entry& /*entry*/) const override {
    digest.append_number(Digest::kModule);
  }

 private:
  void load_options(rdb::ModuleInput& in, Options& options) const {
    options.chunk_bytes =
        std::clamp<uint64_t>(in.number(), Options::kFewestChunkBytes, Options::kMostChunkBytes);
    options.encoding = (in.number() & 1) != 0 ? Encoding::kUncompressed : Encoding::kCompressed;
    // The last sample and the number of samples, which the chunks tell too.
    in.number();
    in.float64();
    in.number();
    const uint64_t policy = in.number();
    rdb::require(policy <= static_cast<uint64_t>(DuplicatePolicy::kSum) + 1, kDamagedSeries);
    options.on_duplicate = policy == 0 ? *settings_.on_duplicate : static_cast<DuplicatePolicy>(policy - 1);
  }

  const SeriesSettings& settings_;
};

// A listener of the write gate may not change keys, so a rule's other end is told once the command has run.
class RenameFollower {
 public:
  explicit RenameFollower(Engine& engine)
      : on_commit_(engine.keyspace.signals.committed, [this](const Commit& commit) { notice(commit); }),
        after_run_(
            engine.hooks.after_run, [this](Call& call, const Status&) { follow(call); },
            Initially::kStopped) {}

 private:
  void notice(const Commit& commit) {
    const Series* series = series_in(commit.entry);
    if (series == nullptr || !series->links || series->links->own_key == commit.key) return;
    renamed_.emplace_back(commit.db, commit.key);
    after_run_.start();
  }

  void follow(Call& call) {
    after_run_.stop();
    for (const auto& [db, key] : std::exchange(renamed_, {})) follow_rename(call.keyspace(), db, key);
  }

  std::vector<std::pair<int, std::string>> renamed_;
  Subscription<&Keyspace::Signals::committed> on_commit_;
  Subscription<&Hooks::after_run> after_run_;
};

}  // namespace
}  // namespace rk::series

namespace rk {

void install_time_series(Engine& engine) {
  engine.keyspace.types.add(std::make_unique<series::SeriesType>(engine.config.of<series::SeriesSettings>()));
  engine.feature<series::LabelIndex>();
  engine.feature<series::RenameFollower>();
  series::add_write_commands(engine.commands);
  series::add_read_commands(engine.commands);
  series::add_label_commands(engine.commands);
}

}  // namespace rk
