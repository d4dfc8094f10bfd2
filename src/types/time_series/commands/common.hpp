// What the time series commands share. As in Redis, an option's keyword is sought anywhere among the
// arguments, the first one counts, and unknown words are passed over.
#pragma once

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/time_series/query.hpp"

namespace rk::series {

inline constexpr Module kModule{"timeseries", 80800};
inline constexpr Group kGroup{
    .name = "timeseries", .title = "Time series", .category = "timeseries", .module = &kModule};

inline constexpr Error kNoSeries{"ERR TSDB: the key does not exist"};
inline constexpr Error kOtherType{"ERR WRONGTYPE Operation against a key holding the wrong kind of value"};

// The words that follow a keyword, if it is there.
std::optional<Argv> words_after(Argv words, std::string_view keyword);
// Nothing if that word is missing too.
inline std::optional<int64_t> integer_at(Argv words, size_t index) {
  return index < words.size() ? to_integer(words[index]) : std::nullopt;
}
inline std::optional<Time> to_time(std::string_view text) {
  const auto number = to_integer(text);
  return number && *number >= 0 ? std::optional<Time>(*number) : std::nullopt;
}

Result<const Series*> existing_series(const Entry* entry);

// Reads `from` and `to`.
Status parse_span(Argv words, Query& query);
// Reads a list of aggregators for each key, and the bucket's duration.
Result<std::vector<std::vector<Aggregator>>> parse_aggregation(Argv words, size_t key_count,
                                                               Buckets& buckets);
// Reads `from`, `to` and the options of TS.RANGE. Gives a query for each key.
Result<std::vector<Query>> parse_queries(const Call& call, Argv words, Direction direction,
                                         size_t key_count = 1);

// Runs the query, with the open bucket of a compaction if it asks for that.
Status read_rows(Call& call, Query& query, const Series& series, Samples& rows);

void reply_value(Reply& reply, double value);
Ok reply_rows(Reply& reply, const Samples& rows, size_t row_width = 1);
Ok reply_last_sample(Call& call, const Series& series, bool wants_latest);
void reply_labels(Reply& reply, const Labels& labels);

// Each is defined at the end of its file, after the rows.
void add_write_commands(CommandTable& table);
void add_read_commands(CommandTable& table);
void add_label_commands(CommandTable& table);

}  // namespace rk::series
