#include "types/time_series/commands/common.hpp"

#include <algorithm>

#include <fmt/compile.h>

#include "types/time_series/compaction.hpp"

namespace rk::series {
namespace {

Result<std::vector<Aggregator>> parse_aggregators(std::string_view list) {
  constexpr size_t kMostAggregators = 16;
  static constexpr Error kUnknown{"ERR TSDB: Unknown aggregation type"};
  static constexpr Error kEmpty{"ERR TSDB: Empty aggregation type in list"};
  static constexpr Error kTooMany{"ERR TSDB: Too many aggregation types"};
  std::vector<Aggregator> aggregators;
  for (size_t start = 0; start <= list.size();) {
    const std::string_view name = list.substr(start, list.find(',', start) - start);
    if (name.empty()) return kEmpty;
    if (aggregators.size() == kMostAggregators) return kTooMany;
    const auto aggregator = find_aggregator(name);
    if (!aggregator) return kUnknown;
    aggregators.push_back(*aggregator);
    start += name.size() + 1;
  }
  return aggregators;
}

Status parse_row_count(Argv options, Query& query) {
  static constexpr Error kMissing{"ERR TSDB: COUNT argument is missing"};
  static constexpr Error kNoNumber{"ERR TSDB: Couldn't parse COUNT"};
  static constexpr Error kNotPositive{"ERR TSDB: Invalid COUNT value"};
  for (size_t i = 0; i < options.size(); ++i) {
    // It is the name of an aggregator too.
    if (equals_ignoring_case(options[i], "AGGREGATION") || equals_ignoring_case(options[i], "REDUCE")) {
      while (i + 1 < options.size() && parse_aggregators(options[i + 1]).ok()) ++i;
    } else if (equals_ignoring_case(options[i], "COUNT")) {
      if (i + 1 == options.size()) return kMissing;
      const int64_t count = RK_TRY(parse_integer(options[i + 1], kNoNumber));
      if (count <= 0) return kNotPositive;
      query.most_rows = count;
      break;
    }
  }
  return kOk;
}

// `tail` is what follows the bucket's duration.
Status parse_bucket_options(const Call& call, Argv options, Argv tail, Query& query) {
  static constexpr Error kMisplacedEmpty{
      "ERR TSDB: EMPTY flag should be the 3rd or 5th flag after AGGREGATION flag"};
  static constexpr Error kMisplacedTime{
      "ERR TSDB: BUCKETTIMESTAMP flag should be the 3rd or 4th flag after AGGREGATION flag"};
  static constexpr Error kUnknownTime{"ERR TSDB: unknown BUCKETTIMESTAMP parameter"};
  if (const auto rest = words_after(options, "EMPTY")) {
    if (rest->size() + 1 != tail.size() && rest->size() + 3 != tail.size()) return kMisplacedEmpty;
    query.wants_empty = true;
  }
  const auto rest = words_after(options, "BUCKETTIMESTAMP");
  if (!rest) return kOk;
  if (rest->size() + 1 != tail.size() && rest->size() + 2 != tail.size()) return kMisplacedTime;
  if (rest->empty()) return wrong_arity(call.command());
  Args args(*rest);
  if (args.take("+") || args.take("END")) {
    query.time_in_bucket = query.buckets.duration;
  } else if (args.take("~") || args.take("MID")) {
    query.time_in_bucket = query.buckets.duration / 2;
  } else if (!args.take("-") && !args.take("START")) {
    return kUnknownTime;
  }
  return kOk;
}

Result<Time> parse_alignment(Argv words, Args args, const Query& query) {
  static constexpr Error kNoStart{"ERR TSDB: start alignment can only be used with explicit start timestamp"};
  static constexpr Error kNoEnd{"ERR TSDB: end alignment can only be used with explicit end timestamp"};
  static constexpr Error kUnknown{"ERR TSDB: unknown ALIGN parameter"};
  if (args.take("-") || args.take("START")) {
    if (words[0] == "-") return kNoStart;
    return query.from;
  }
  if (args.take("+") || args.take("END")) {
    if (words[1] == "+") return kNoEnd;
    return query.to;
  }
  if (const auto time = to_time(args.next())) return *time;
  return kUnknown;
}

Status parse_sample_filters(Argv options, Query& query) {
  static constexpr Error kNoValues{"ERR TSDB: FILTER_BY_VALUE one or more arguments are missing"};
  static constexpr Error kNoTimes{"ERR TSDB: FILTER_BY_TS one or more arguments are missing"};
  static constexpr Error kBadMin{"ERR TSDB: Couldn't parse MIN"};
  static constexpr Error kBadMax{"ERR TSDB: Couldn't parse MAX"};
  if (const auto rest = words_after(options, "FILTER_BY_VALUE")) {
    if (rest->size() < 2) return kNoValues;
    const double min = RK_TRY(parse_double((*rest)[0], kBadMin));
    query.only_values.emplace(min, RK_TRY(parse_double((*rest)[1], kBadMax)));
  }
  if (const auto rest = words_after(options, "FILTER_BY_TS")) {
    std::vector<Time> times;
    for (const std::string_view word : *rest) {
      const auto time = to_time(word);
      if (!time) break;
      times.push_back(*time);
    }
    if (times.empty()) return kNoTimes;
    std::ranges::sort(times);
    query.only_times = std::make_shared<std::vector<Time>>(std::move(times));
  }
  return kOk;
}

// The module's own notation for RESP2, such as 1E-1 and 1.5E300.
std::string scientific_text(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  char text[32];
  char* const end = std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr;
  char* const e = std::find(text, end, 'e');
  return std::string(text, e).append(e[1] == '-' ? "E-" : "E").append(e[2] == '0' ? e + 3 : e + 2, end);
}

}  // namespace

std::optional<Argv> words_after(Argv words, std::string_view keyword) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (equals_ignoring_case(words[i], keyword)) return words.subspan(i + 1);
  }
  return std::nullopt;
}

Result<const Series*> existing_series(const Entry* entry) {
  if (entry == nullptr) return kNoSeries;
  if (entry->type() != SeriesKey::kType) return kOtherType;
  return series_in(entry);
}

Status parse_span(Argv words, Query& query) {
  static constexpr Error kBadFrom{"ERR TSDB: wrong fromTimestamp"};
  static constexpr Error kBadTo{"ERR TSDB: wrong toTimestamp"};
  query.from = words[0] == "-" ? 0 : RK_TRY(parse_integer_between(words[0], 0, INT64_MAX, kBadFrom));
  query.to = words[1] == "+" ? INT64_MAX : RK_TRY(parse_integer_between(words[1], 0, INT64_MAX, kBadTo));
  return kOk;
}

Result<std::vector<std::vector<Aggregator>>> parse_aggregation(Argv words, size_t key_count,
                                                               Buckets& buckets) {
  static constexpr Error kMalformed{"ERR TSDB: Couldn't parse AGGREGATION"};
  static constexpr Error kNotPositive{"ERR TSDB: bucketDuration must be greater than zero"};
  const auto duration = integer_at(words, key_count);
  if (!duration) return kMalformed;
  std::vector<std::vector<Aggregator>> lists;
  for (const std::string_view list : words.first(key_count)) lists.push_back(RK_TRY(parse_aggregators(list)));
  if (*duration <= 0) return kNotPositive;
  buckets.duration = *duration;
  return lists;
}

Result<std::vector<Query>> parse_queries(const Call& call, Argv words, Direction direction,
                                         size_t key_count) {
  static constexpr Error kLoneAlign{"ERR TSDB: ALIGN parameter can only be used with AGGREGATION"};
  const Argv options = words.subspan(2);
  Query query{.direction = direction, .wants_latest = words_after(options, "LATEST").has_value()};
  RK_TRY(parse_span(words, query));
  RK_TRY(parse_row_count(options, query));
  std::vector<std::vector<Aggregator>> lists;
  if (const auto rest = words_after(options, "AGGREGATION")) {
    lists = RK_TRY(parse_aggregation(*rest, key_count, query.buckets));
    RK_TRY(parse_bucket_options(call, options, rest->subspan(key_count + 1), query));
  }
  if (const auto rest = words_after(options, "ALIGN")) {
    if (rest->empty()) return wrong_arity(call.command());
    if (lists.empty()) return kLoneAlign;
    query.buckets.alignment = RK_TRY(parse_alignment(words, Args(*rest), query));
  }
  RK_TRY(parse_sample_filters(options, query));
  query.empty_values_left /= key_count;
  std::vector<Query> queries(key_count, query);
  for (size_t i = 0; i < lists.size(); ++i) queries[i].aggregators = std::move(lists[i]);
  return queries;
}

Status read_rows(Call& call, Query& query, const Series& series, Samples& rows) {
  return run(query, series, query.wants_latest ? open_sample(call, series) : std::nullopt, rows);
}

void reply_value(Reply& reply, double value) {
  const double magnitude = std::abs(value);
  const bool is_plain = (magnitude >= 1 && magnitude < 1e16) || value == 0;
  if (!is_plain && !reply.speaks_resp3()) {
    reply.simple(scientific_text(value));
  } else if (!is_plain) {
    reply.real(value);
  } else {
    char text[32];
    const auto whole = static_cast<int64_t>(value);
    const char* end = whole != 0 && static_cast<double>(whole) == value
                          ? std::to_chars(text, std::end(text), whole).ptr
                          : fmt::format_to(text, FMT_COMPILE("{}"), value);
    if (reply.speaks_resp3()) {
      reply.real_text({text, end});
    } else {
      reply.simple({text, end});
    }
  }
}

Ok reply_rows(Reply& reply, const Samples& rows, size_t row_width) {
  reply.array(rows.size() / row_width);
  for (size_t start = 0; start < rows.size(); start += row_width) {
    reply.array(1 + row_width);
    reply.value(rows[start].time);
    for (size_t i = 0; i < row_width; ++i) reply_value(reply, rows[start + i].value);
  }
  return kOk;
}

Ok reply_last_sample(Call& call, const Series& series, bool wants_latest) {
  auto sample = wants_latest ? open_sample(call, series) : std::nullopt;
  if (!sample && series.empty()) return call.reply().array(0);
  if (!sample) sample = series.last();
  call.reply().array(2);
  call.reply().value(sample->time);
  reply_value(call.reply(), sample->value);
  return kOk;
}

void reply_labels(Reply& reply, const Labels& labels) {
  reply.keyed(labels.size());
  for (const Label label : labels) {
    reply.keyed_result(label.name);
    reply.bulk(label.value);
  }
}

}  // namespace rk::series
