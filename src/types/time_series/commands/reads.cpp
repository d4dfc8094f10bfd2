// The commands that read series by their keys.

#include <algorithm>

#include "redkite/engine/waiters.hpp"
#include "types/time_series/commands/common.hpp"
#include "types/time_series/compaction.hpp"
#include "types/time_series/settings.hpp"

namespace rk::series {
namespace {

Status ts_get(Call& call) {
  static constexpr Error kNotLatest{"ERR TSDB: wrong 3rd argument"};
  if (call.arg_count() > 3) return wrong_arity(call.command());
  const Series* series = RK_TRY(existing_series(call.read_any(call.arg(1))));
  const bool wants_latest = call.arg_count() == 3;
  if (wants_latest && !equals_ignoring_case(call.arg(2), "LATEST")) return kNotLatest;
  return reply_last_sample(call, *series, wants_latest);
}

template <Direction kDirection>
Status ts_range(Call& call) {
  const Series* series = RK_TRY(existing_series(call.read_any(call.arg(1))));
  auto queries = RK_TRY(parse_queries(call, call.args_from(2), kDirection));
  Samples rows;
  RK_TRY(read_rows(call, queries[0], *series, rows));
  return reply_rows(call.reply(), rows, queries[0].row_width());
}

template <Direction kDirection>
Status ts_nrange(Call& call) {
  static constexpr Error kBadKeyCount{"ERR TSDB: numkeys must be a positive integer"};
  // One key may be named many times over, so the result is not bounded by what is stored.
  constexpr size_t kMostValues = 16'000'000;
  static constexpr Error kTooLarge{"ERR TSDB: too many values: use COUNT or a shorter range"};
  const size_t key_count = RK_TRY(parse_integer_between(call.arg(1), 1, INT32_MAX, kBadKeyCount));
  if (call.arg_count() < key_count + 4) return wrong_arity(call.command());
  auto queries = RK_TRY(parse_queries(call, call.args_from(2 + key_count), kDirection, key_count));
  std::vector<Samples> columns(key_count);
  std::vector<Time> times;
  size_t width = 0;
  for (size_t i = 0; i < key_count; ++i) {
    RK_TRY(read_rows(call, queries[i], *RK_TRY(existing_series(call.read_any(call.arg(2 + i)))), columns[i]));
    for (const Sample sample : columns[i]) times.push_back(sample.time);
    width += queries[i].row_width();
    if (times.size() > kMostValues) return kTooLarge;
  }
  std::ranges::sort(times);
  times.erase(std::unique(times.begin(), times.end()), times.end());
  if (kDirection == Direction::kReverse) std::ranges::reverse(times);
  times.resize(std::min(times.size(), queries[0].most_rows));
  if (times.size() * width > kMostValues) return kTooLarge;

  Reply& reply = call.reply();
  std::vector<size_t> next(key_count);
  reply.array(times.size());
  for (const Time time : times) {
    reply.array(2);
    reply.value(time);
    reply.array(width);
    for (size_t i = 0; i < key_count; ++i) {
      const bool has_row = next[i] < columns[i].size() && columns[i][next[i]].time == time;
      for (size_t left = queries[i].row_width(); left > 0; --left)
        reply_value(reply, has_row ? columns[i][next[i]++].value : NAN);
    }
  }
  return kOk;
}

struct Reading {
  Query query;
  std::optional<int64_t> timeout_ms;
  size_t fewest_rows = 1;
  Samples rows;
};

// Parses TS.READ, and reads what there is now.
Result<Reading> read_batch(Call& call) {
  static constexpr Error kBadCursor{"ERR TSDB: invalid timestamp"};
  static constexpr Error kBadCount{"ERR TSDB: min_count and max_count must be positive integers"};
  static constexpr Error kCountsCross{"ERR TSDB: min_count must not be greater than max_count"};
  Reading reading;
  Query& query = reading.query;
  for (Args args(call.args_from(3)); args.more();) {
    if (args.take("BLOCK", 2)) {
      reading.timeout_ms = RK_TRY(parse_timeout_ms(args.next(), call.now()));
      reading.fewest_rows = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadCount));
    } else if (args.take("MAX_COUNT", 1)) {
      query.most_rows = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadCount));
    } else {
      return err::kSyntax;
    }
  }
  if (reading.fewest_rows > query.most_rows) return kCountsCross;
  const Entry* entry = call.read_any(call.arg(1));
  const Series* series = entry == nullptr ? nullptr : RK_TRY(existing_series(entry));
  const std::string_view cursor = call.arg(2);
  if (cursor == "+" || cursor == "$") {
    if (series != nullptr && !series->empty()) query.from = series->last().time + (cursor == "$" ? 1 : 0);
  } else if (cursor != "-") {
    query.from = RK_TRY(parse_integer_between(cursor, 0, INT64_MAX, kBadCursor));
  }
  if (series != nullptr) RK_TRY(read_rows(call, query, *series, reading.rows));
  return reading;
}

void reply_with_partial_batch(Call& call) {
  auto reading = read_batch(call);
  reply_rows(call.reply(), reading.ok() ? reading->rows : Samples());
}

Status ts_read(Call& call) {
  const Reading reading = RK_TRY(read_batch(call));
  if (!reading.timeout_ms || reading.rows.size() >= reading.fewest_rows || !call.may_wait())
    return reply_rows(call.reply(), reading.rows);
  const NumberText from(reading.query.from);
  std::vector<std::string_view> retry(call.argv().begin(), call.argv().end());
  retry[2] = from;
  return call.wait({.keys = call.argv().subspan(1, 1),
                    .type = SeriesKey::kType,
                    .timeout_ms = *reading.timeout_ms,
                    .retry_as = retry,
                    .on_timeout = reply_with_partial_batch});
}

// In RESP3 each is keyed by its destination.
void reply_rules(Call& call, const Series& series) {
  Reply& reply = call.reply();
  const Reply::Open list = reply.open();
  size_t count = 0;
  for (size_t i = 0; series.links && i < series.links->rules.size(); ++i) {
    const Rule& rule = series.links->rules[i];
    if (!holds(call, *series.links, rule)) continue;
    ++count;
    if (!reply.speaks_resp3()) reply.array(4);
    reply.bulk(rule.destination);
    if (reply.speaks_resp3()) reply.array(3);
    reply.value(rule.buckets.duration);
    reply.simple(uppercase(name_of(rule.aggregator)));
    reply.value(rule.buckets.alignment);
  }
  reply.close_keyed(list, count);
}

void reply_chunk(Reply& reply, int64_t first, int64_t last, size_t samples, size_t bytes) {
  reply.map(5);
  reply.titled("startTimestamp", first);
  reply.titled("endTimestamp", last);
  reply.titled("samples", samples);
  reply.titled("size", bytes);
  reply.titled("bytesPerSample",
               samples == 0 ? 0.0 : static_cast<double>(bytes) / static_cast<double>(samples));
}

Status ts_info(Call& call) {
  if (call.arg_count() > 3) return wrong_arity(call.command());
  const Series& series = *RK_TRY(existing_series(call.keyspace().find(call.db(), call.arg(1))));
  const Options& options = series.options;
  const bool shows_chunks = words_after(call.args_from(2), "DEBUG").has_value();
  // In Redis an empty series has an empty chunk.
  const size_t chunk_count = std::max<size_t>(series.chunks().size(), 1);
  Reply& reply = call.reply();
  reply.map(shows_chunks ? 16 : 14);
  reply.titled("totalSamples", series.kept_count());
  reply.titled("memoryUsage", series.memory_bytes());
  reply.titled("firstTimestamp", series.first_from(series.earliest_kept()).value_or(Sample{}).time);
  reply.titled("lastTimestamp", series.empty() ? 0 : series.last().time);
  reply.titled("retentionTime", options.retention_ms);
  reply.titled("chunkCount", chunk_count);
  reply.titled("chunkSize", options.chunk_bytes);
  for (const std::string_view word :
       std::array<std::string_view, 5>{"chunkType", name_of(options.encoding), "duplicatePolicy",
                                       name_of(options.on_duplicate), "labels"})
    reply.simple(word);
  reply_labels(reply, series.labels());
  reply.titled("sourceKey", rule_feeding(call, series) != nullptr ? series.links->source : std::nullopt);
  reply.simple("rules");
  reply_rules(call, series);
  reply.titled("ignoreMaxTimeDiff", options.ignored_ms);
  reply.titled("ignoreMaxValDiff", options.ignored_change);
  if (!shows_chunks) return kOk;
  reply.titled("keySelfName", call.arg(1));
  reply.simple("Chunks");
  reply.array(chunk_count);
  if (series.empty()) reply_chunk(reply, -1, -1, 0, 0);
  for (const auto& chunk : series.chunks()) {
    reply_chunk(reply, static_cast<int64_t>(chunk->first().time), static_cast<int64_t>(chunk->last().time),
                chunk->size(), chunk->memory_bytes());
  }
  return kOk;
}

constexpr std::string_view kRangeSyntax =
    "key from to [LATEST] [FILTER_BY_TS timestamp [timestamp ...]] [FILTER_BY_VALUE min max] [COUNT count] "
    "[ALIGN alignment] [AGGREGATION aggregators milliseconds [BUCKETTIMESTAMP place] [EMPTY]]";
constexpr std::string_view kJoinedSyntax =
    "numkeys key [key ...] from to [LATEST] [FILTER_BY_TS timestamp [timestamp ...]] [FILTER_BY_VALUE min "
    "max] "
    "[COUNT count] [ALIGN alignment] [AGGREGATION aggregators [aggregators ...] milliseconds "
    "[BUCKETTIMESTAMP place] [EMPTY]]";

// clang-format off
constexpr Command kCommands[] = {
    {"ts.get", ts_get, min_words(2), kRead | kQuick, {key(use::kRead)},
     "key [LATEST]", "Gives the last sample.", {.categories = category::kFast}},
    {"ts.info", ts_info, min_words(2), kRead, {key(use::kRead)},
     "key [DEBUG]", "Gives the size, options, labels and rules of a series.", {.categories = category::kFast}},
    {"ts.range", ts_range<Direction::kForward>, min_words(4), kRead, {key(use::kRead)},
     kRangeSyntax, "Gives the samples in a range of time, or a summary of them."},
    {"ts.revrange", ts_range<Direction::kReverse>, min_words(4), kRead, {key(use::kRead)},
     kRangeSyntax, "Like TS.RANGE, with the newest first."},
    {"ts.nrange", ts_nrange<Direction::kForward>, min_words(5), kRead, {counted_keys(use::kRead, 1)},
     kJoinedSyntax, "Gives a range of several series, with one row for each time."},
    {"ts.nrevrange", ts_nrange<Direction::kReverse>, min_words(5), kRead, {counted_keys(use::kRead, 1)},
     kJoinedSyntax, "Like TS.NRANGE, with the newest first."},
    {"ts.read", ts_read, min_words(3), kRead | kBlocks, {key(use::kRead)},
     "key timestamp [BLOCK milliseconds min_count] [MAX_COUNT max_count]",
     "Gives the samples from a time on, and can wait for them.", {.not_in = category::kBlocking}},
};
// clang-format on

}  // namespace

void add_read_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::series
