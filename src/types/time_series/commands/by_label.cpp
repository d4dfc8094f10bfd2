// The commands that find series by their labels. None shows anything of a key that the user may not read.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "types/common/found_keys.hpp"
#include "types/time_series/commands/common.hpp"
#include "types/time_series/label_index.hpp"

namespace rk::series {
namespace {

enum class Forbidden : uint8_t { kRefuse, kLeaveOut };

Result<std::vector<Match>> find_series(Call& call, std::span<const Matcher> matchers, Forbidden forbidden) {
  static constexpr Error kNotAllowed{
      "NOPERM TSDB: current user doesn't have read permission to one or more keys that match the specified "
      "filter"};
  Engine& engine = call.engine();
  RK_TRY(engine.hooks.check_holds_all_keys());
  std::vector<Match> matches = engine.feature<LabelIndex>().find(call.db(), matchers);
  if (engine.hooks.authorize_all_keys(call).ok()) return matches;
  const auto& authorize = engine.feature<FoundKeys>().authorize;
  const size_t left_out =
      std::erase_if(matches, [&](const Match& match) { return !authorize(call, match.key).ok(); });
  if (left_out > 0 && forbidden == Forbidden::kRefuse) return kNotAllowed;
  return matches;
}

// Which labels a reply shows.
struct LabelChoice {
  bool all = false;
  Argv selected;
};

Result<LabelChoice> parse_label_choice(Argv options) {
  static constexpr Error kBoth{"ERR TSDB: cannot accept WITHLABELS and SELECT_LABELS together"};
  static constexpr Error kNone{"ERR TSDB: SELECT_LABELS should have at least 1 parameter"};
  constexpr std::string_view kKeywords[] = {"WITHLABELS",      "AGGREGATION", "FILTER",  "FILTER_BY_TS",
                                            "FILTER_BY_VALUE", "COUNT",       "GROUPBY", "REDUCE",
                                            "ALIGN",           "EXCLUDEEMPTY"};
  LabelChoice choice{.all = words_after(options, "WITHLABELS").has_value()};
  const auto rest = words_after(options, "SELECTED_LABELS");
  if (!rest) return choice;
  size_t count = rest->size();
  for (const std::string_view keyword : kKeywords) {
    if (const auto after = words_after(*rest, keyword))
      count = std::min(count, rest->size() - after->size() - 1);
  }
  if (count == 0) return kNone;
  if (choice.all) return kBoth;
  choice.selected = rest->first(count);
  return choice;
}

std::optional<std::string_view> value_of(const Labels& labels, std::string_view name) {
  for (const Label label : labels) {
    if (label.name == name) return label.value;
  }
  return std::nullopt;
}

// Starts the reply about one series or group, which has `fields` more after its labels.
void reply_head(Reply& reply, std::string_view key, const Labels& labels, const LabelChoice& choice,
                size_t fields) {
  if (!reply.speaks_resp3()) reply.array(2 + fields);
  reply.bulk(key);
  if (reply.speaks_resp3()) reply.array(1 + fields);
  if (choice.all) return reply_labels(reply, labels);
  reply.keyed(choice.selected.size());
  for (const std::string_view name : choice.selected) {
    auto label = labels.begin();
    while (label != labels.end() && !equals_ignoring_case((*label).name, name)) ++label;
    const bool is_found = label != labels.end();
    reply.keyed_result(is_found ? (*label).name : name);
    reply.value(is_found ? std::optional((*label).value) : std::nullopt);
  }
}

void reply_aggregators(Reply& reply, std::string_view field, std::span<const Aggregator> aggregators) {
  reply.map(1);
  reply.bulk(field);
  reply.array(aggregators.size());
  for (const Aggregator aggregator : aggregators) reply.bulk(name_of(aggregator));
}

Status ts_queryindex(Call& call) {
  const auto matches =
      RK_TRY(find_series(call, RK_TRY(parse_filter(call.args_from(1))), Forbidden::kLeaveOut));
  call.reply().set(matches.size());
  for (const Match& match : matches) call.reply().bulk(match.key);
  return kOk;
}

Status ts_querylabels(Call& call) {
  Args args(call.args_from(1));
  const auto name = args.take("VALUES", 1) ? std::optional(args.next()) : std::nullopt;
  if (!name && !args.take("LABELS")) return err::kSyntax;
  std::vector<Matcher> matchers;
  if (args.take("FILTER")) {
    matchers = RK_TRY(parse_filter(args.rest()));
  } else if (args.more()) {
    return err::kSyntax;
  }
  const auto matches = RK_TRY(find_series(call, matchers, Forbidden::kLeaveOut));
  std::set<std::string_view> texts;
  for (const Match& match : matches) {
    for (const Label label : match.series->labels()) {
      if (!name || label.name == name) texts.insert(name ? label.value : label.name);
    }
  }
  return call.reply().values(texts, Reply::Shape::kSet);
}

Status ts_mget(Call& call) {
  const auto filter = words_after(call.args_from(1), "FILTER");
  if (!filter) return wrong_arity(call.command());
  const LabelChoice choice = RK_TRY(parse_label_choice(call.args_from(1)));
  const bool wants_latest = words_after(call.args_from(1), "LATEST").has_value();
  const auto matches = RK_TRY(find_series(call, RK_TRY(parse_filter(*filter)), Forbidden::kRefuse));
  call.reply().keyed(matches.size());
  for (const Match& match : matches) {
    reply_head(call.reply(), match.key, match.series->labels(), choice, 1);
    reply_last_sample(call, *match.series, wants_latest);
  }
  return kOk;
}

struct Grouping {
  std::string_view label;
  Aggregator reducer;
  Direction direction;
  size_t most_rows;
};

struct RangeRequest {
  Query query;
  LabelChoice labels;
  std::vector<Matcher> matchers;
  std::optional<Grouping> grouping;
  bool leaves_out_empty = false;
};

Result<RangeRequest> parse_range_request(Call& call, Direction direction) {
  static constexpr Error kNoFilter{"ERR TSDB: missing FILTER argument"};
  static constexpr Error kEmptyFilter{"ERR TSDB: missing labels for filter argument"};
  static constexpr Error kEarlyGroup{"ERR TSDB: GROUPBY should always come after filter"};
  static constexpr Error kBadReducer{"ERR TSDB: Invalid reducer type"};
  static constexpr Error kWideGroup{
      "ERR TSDB: GROUPBY is not allowed when multiple aggregators are specified"};
  static constexpr Error kSparseGroup{"ERR TSDB: EXCLUDEEMPTY is not allowed with GROUPBY"};
  const Argv options = call.args_from(3);
  RangeRequest request{.query = RK_TRY(parse_queries(call, call.args_from(1), direction))[0]};
  request.leaves_out_empty = words_after(options, "EXCLUDEEMPTY").has_value();
  auto filter = words_after(options, "FILTER");
  if (!filter) return kNoFilter;
  request.labels = RK_TRY(parse_label_choice(options));
  const auto group = words_after(options, "GROUPBY");
  if (group && group->size() > filter->size()) return kEarlyGroup;
  if (group) filter = filter->first(filter->size() - group->size() - 1);
  if (!filter->empty() && equals_ignoring_case(filter->back(), "EXCLUDEEMPTY"))
    filter = filter->first(filter->size() - 1);
  if (filter->empty()) return kEmptyFilter;
  request.matchers = RK_TRY(parse_filter(*filter));
  if (!group) return request;

  if (group->size() != 3 || !equals_ignoring_case((*group)[1], "REDUCE")) return wrong_arity(call.command());
  const auto reducer = find_aggregator((*group)[2]);
  if (!reducer || reducer == Aggregator::kFirst || reducer == Aggregator::kLast ||
      reducer == Aggregator::kTwa)
    return kBadReducer;
  if (request.query.row_width() > 1) return kWideGroup;
  if (request.leaves_out_empty) return kSparseGroup;
  request.grouping = {(*group)[0], *reducer, direction, request.query.most_rows};
  // As in Redis, the members of a group are aggregated forwards, which matters to `first` and `last`.
  if (direction == Direction::kReverse && !request.query.aggregators.empty()) {
    request.query.direction = Direction::kForward;
    request.query.most_rows = SIZE_MAX;
  }
  return request;
}

struct Found {
  Match match;
  Samples rows;
};

// Combines the samples that have the same time.
Samples reduce(std::span<const Found* const> members, const Grouping& grouping) {
  Samples all;
  for (const Found* member : members) all.insert(all.end(), member->rows.begin(), member->rows.end());
  std::stable_sort(all.begin(), all.end(), [](Sample one, Sample other) { return one.time < other.time; });
  Samples rows;
  for (size_t i = 0; i < all.size();) {
    const Time time = all[i].time;
    Summary summary;
    for (; i < all.size() && all[i].time == time; ++i) summary.add(all[i].value);
    const bool is_unknown = grouping.reducer == Aggregator::kSum && summary.count == 0;
    rows.push_back({time, is_unknown ? NAN : summary.result(grouping.reducer)});
  }
  if (grouping.direction == Direction::kReverse) std::reverse(rows.begin(), rows.end());
  rows.resize(std::min(rows.size(), grouping.most_rows));
  return rows;
}

Ok reply_groups(Reply& reply, const std::vector<Found>& found, const RangeRequest& request,
                Grouping grouping) {
  std::map<std::string_view, std::vector<const Found*>> groups;
  for (const Found& one : found) {
    if (const auto value = value_of(one.match.series->labels(), grouping.label))
      groups[*value].push_back(&one);
  }
  reply.keyed(groups.size());
  for (const auto& [value, members] : groups) {
    std::vector<std::string_view> sources;
    for (const Found* member : members) sources.push_back(member->match.key);
    Labels labels;
    labels.add(grouping.label, value);
    if (!reply.speaks_resp3() || !request.labels.all) {
      labels.add("__reducer__", name_of(grouping.reducer));
      labels.add("__source__", fmt::format("{}", fmt::join(sources, ",")));
    }
    reply_head(reply, fmt::format("{}={}", grouping.label, value), labels, request.labels,
               reply.speaks_resp3() ? 3 : 1);
    if (reply.speaks_resp3()) {
      reply_aggregators(reply, "reducers", {&grouping.reducer, 1});
      reply.map(1);
      reply.bulk("sources");
      reply.values(sources);
    }
    reply_rows(reply, reduce(members, grouping));
  }
  return kOk;
}

template <Direction kDirection>
Status ts_mrange(Call& call) {
  RangeRequest request = RK_TRY(parse_range_request(call, kDirection));
  const auto matches = RK_TRY(find_series(call, request.matchers, Forbidden::kRefuse));
  // A query may yet be refused, so all of them run before the reply begins.
  std::vector<Found> found;
  Samples rows;
  for (const Match& match : matches) {
    RK_TRY(read_rows(call, request.query, *match.series, rows));
    if (!rows.empty() || !request.leaves_out_empty) found.push_back({match, rows});
  }
  Reply& reply = call.reply();
  if (request.grouping) return reply_groups(reply, found, request, *request.grouping);
  reply.keyed(found.size());
  for (const Found& one : found) {
    reply_head(reply, one.match.key, one.match.series->labels(), request.labels,
               reply.speaks_resp3() ? 2 : 1);
    if (reply.speaks_resp3()) reply_aggregators(reply, "aggregators", request.query.aggregators);
    reply_rows(reply, one.rows, request.query.row_width());
  }
  return kOk;
}

constexpr std::string_view kManyRangesSyntax =
    "from to [LATEST] [FILTER_BY_TS timestamp [timestamp ...]] [FILTER_BY_VALUE min max] "
    "[WITHLABELS | SELECTED_LABELS label [label ...]] [COUNT count] [ALIGN alignment] "
    "[AGGREGATION aggregators milliseconds [BUCKETTIMESTAMP place] [EMPTY]] [EXCLUDEEMPTY] "
    "FILTER expression [expression ...] [GROUPBY label REDUCE reducer]";

// clang-format off
constexpr Command kCommands[] = {
    {"ts.queryindex", ts_queryindex, min_words(2), kRead, {},
     "expression [expression ...]", "Lists the series whose labels match."},
    {"ts.querylabels", ts_querylabels, min_words(2), kRead, {},
     "<LABELS | VALUES label> [FILTER expression [expression ...]]", "Lists the names of labels, or the values of one."},
    {"ts.mget", ts_mget, min_words(3), kRead, {},
     "[LATEST] [WITHLABELS | SELECTED_LABELS label [label ...]] FILTER expression [expression ...]",
     "Gives the last sample of each series whose labels match."},
    {"ts.mrange", ts_mrange<Direction::kForward>, min_words(4), kRead, {},
     kManyRangesSyntax, "Gives a range of each series whose labels match, or of groups of them."},
    {"ts.mrevrange", ts_mrange<Direction::kReverse>, min_words(4), kRead, {},
     kManyRangesSyntax, "Like TS.MRANGE, with the newest first."},
};
// clang-format on

}  // namespace

void add_label_commands(CommandTable& table) { table.add(kGroup, kCommands); }

}  // namespace rk::series
