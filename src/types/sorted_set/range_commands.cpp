// Sorted-set commands that read, count, store or remove a range.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "redkite/engine/command_table.hpp"
#include "types/sorted_set/commands.hpp"

namespace rk {
namespace {

enum class By { kRank, kScore, kName };

constexpr Event kZrangestore{"zrangestore", kSortedSetEvents};
// By `By`.
constexpr Event kRemovals[] = {{"zremrangebyrank", kSortedSetEvents},
                               {"zremrangebyscore", kSortedSetEvents},
                               {"zremrangebylex", kSortedSetEvents}};

// One end of a range: a cut, or else an index, which counts from the end if it is negative.
struct Bound {
  int64_t rank_in(const SortedSet& set) const {
    if (cut) return set.count_before(*cut);
    const int64_t size = set.size();
    const int64_t position = std::clamp<int64_t>(index < 0 ? size + index : index, -1, size);
    return std::clamp<int64_t>(position + (side == Cut::kAfter ? 1 : 0), 0, size);
  }

  std::optional<Cut> cut;
  int64_t index = 0;
  Cut::Side side = Cut::kBefore;
};

Cut::Side opposite(Cut::Side side) { return side == Cut::kBefore ? Cut::kAfter : Cut::kBefore; }

// A bound is read more leniently than a score: it may be empty, start with spaces, or overflow.
Result<Bound> parse_score_bound(std::string_view text, Cut::Side inclusive) {
  static constexpr Error kBadScore{"ERR min or max is not a float"};
  const Cut::Side side = text.starts_with('(') ? opposite(inclusive) : inclusive;
  if (side != inclusive) text.remove_prefix(1);
  if (text == "-inf" || text == "+inf") return Bound{Cut(side, text[0] == '-' ? -HUGE_VAL : HUGE_VAL)};
  if (const auto score = to_double(text)) return Bound{Cut(side, *score)};
  const std::string terminated(text);
  char* stop = nullptr;
  const double score = std::strtod(terminated.c_str(), &stop);
  if (*stop != '\0' || std::isnan(score)) return kBadScore;
  return Bound{Cut(side, score)};
}

Result<Bound> parse_name_bound(std::string_view text, Cut::Side inclusive) {
  static constexpr Error kBadName{"ERR min or max not valid string range item"};
  if (text == "-") return Bound{.index = 0, .side = Cut::kBefore};
  if (text == "+") return Bound{.index = -1, .side = Cut::kAfter};
  if (text.starts_with('[')) return Bound{Cut(inclusive, text.substr(1))};
  if (text.starts_with('(')) return Bound{Cut(opposite(inclusive), text.substr(1))};
  return kBadName;
}

// `inclusive` is the side that takes the named element into the range.
Result<Bound> parse_bound(By by, std::string_view text, Cut::Side inclusive) {
  if (by == By::kScore) return parse_score_bound(text, inclusive);
  if (by == By::kName) return parse_name_bound(text, inclusive);
  return Bound{.index = RK_TRY(parse_integer(text)), .side = inclusive};
}

struct Range {
  Ranks ranks_in(const SortedSet& set) const {
    const size_t begin = min.rank_in(set);
    return {begin, std::max<size_t>(begin, max.rank_in(set))};
  }

  Bound min;
  Bound max;
};

Result<Range> parse_range(By by, std::string_view min, std::string_view max) {
  const Bound lower = RK_TRY(parse_bound(by, min, Cut::kBefore));
  return Range{lower, RK_TRY(parse_bound(by, max, Cut::kAfter))};
}

struct Query {
  bool descends() const { return order == Order::kDescending; }

  Ranks ranks_in(const SortedSet& set) const {
    const Ranks all = range.ranks_in(set);
    if (by == By::kRank) return descends() ? Ranks{set.size() - all.end, set.size() - all.begin} : all;
    // As unsigned numbers, a negative offset skips everything and a negative count takes everything.
    const size_t skipped = std::min<size_t>(offset, all.size());
    const size_t taken = std::min<size_t>(count, all.size() - skipped);
    const size_t begin = descends() ? all.end - skipped - taken : all.begin + skipped;
    return {begin, begin + taken};
  }

  By by = By::kRank;
  Order order = Order::kAscending;
  bool with_scores = false;
  int64_t offset = 0;
  int64_t count = -1;
  Range range;
};

// ZRANGE and ZRANGESTORE choose `by` and `order` with options; the older commands, with their names.
enum class Grammar { kFixed, kRange, kStore };

// start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]
Status parse_query(Args args, Grammar grammar, Query& query) {
  static constexpr Error kLimitOnRanks{
      "ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"};
  static constexpr Error kScoresOnNames{
      "ERR syntax error, WITHSCORES not supported in combination with BYLEX"};
  const Argv ends = args.next(2);
  const bool chooses = grammar != Grammar::kFixed;
  while (args.more()) {
    if (grammar != Grammar::kStore && args.take("WITHSCORES")) {
      query.with_scores = true;
    } else if (args.take("LIMIT", 2)) {
      query.offset = RK_TRY(parse_integer(args.next()));
      query.count = RK_TRY(parse_integer(args.next()));
    } else if (chooses && !query.descends() && args.take("REV")) {
      query.order = Order::kDescending;
    } else if (chooses && query.by == By::kRank && args.take("BYSCORE")) {
      query.by = By::kScore;
    } else if (chooses && query.by == By::kRank && args.take("BYLEX")) {
      query.by = By::kName;
    } else {
      return err::kSyntax;
    }
  }
  if (query.by == By::kRank && query.count != -1) return kLimitOnRanks;
  if (query.by == By::kName && query.with_scores) return kScoresOnNames;
  const bool max_first = query.descends() && query.by != By::kRank;
  query.range = RK_TRY(parse_range(query.by, ends[max_first ? 1 : 0], ends[max_first ? 0 : 1]));
  return kOk;
}

Status read_range(Call& call, Grammar grammar, Query query) {
  RK_TRY(parse_query(Args(call.args_from(2)), grammar, query));
  const auto set = RK_TRY(call.read<SortedSet>(call.arg(1)));
  const Ranks ranks = query.ranks_in(*set);
  set->visit(ranks, query.order, ScoredReply(call.reply(), ranks.size(), query.with_scores));
  return kOk;
}

Status zrange(Call& call) { return read_range(call, Grammar::kRange, {}); }

template <By kBy>
Status range_up(Call& call) {
  return read_range(call, Grammar::kFixed, {kBy, Order::kAscending});
}

template <By kBy>
Status range_down(Call& call) {
  return read_range(call, Grammar::kFixed, {kBy, Order::kDescending});
}

Status zrangestore(Call& call) {
  Query query;
  RK_TRY(parse_query(Args(call.args_from(3)), Grammar::kStore, query));
  const auto set = RK_TRY(call.read<SortedSet>(call.arg(2)));
  const Ranks ranks = query.ranks_in(*set);
  SortedSet::Loader copy(ranks.size());
  set->visit(ranks, Order::kAscending, [&copy](Scored element) { copy.add(element.name, element.score); });
  return store_sorted_set(call, call.arg(1), copy, kZrangestore);
}

template <By kBy>
Status count_range(Call& call) {
  const Range range = RK_TRY(parse_range(kBy, call.arg(2), call.arg(3)));
  return call.reply().value(range.ranks_in(*RK_TRY(call.read<SortedSet>(call.arg(1)))).size());
}

template <By kBy>
Status remove_range(Call& call) {
  const Range range = RK_TRY(parse_range(kBy, call.arg(2), call.arg(3)));
  auto set = RK_TRY(call.edit<SortedSet>(call.arg(1), kRemovals[static_cast<size_t>(kBy)]));
  const Ranks ranks = range.ranks_in(*set);
  set->erase(ranks);
  return call.reply().value(ranks.size());
}

// clang-format off
constexpr Command kCommands[] = {
    {"zrange", zrange, min_words(4), kRead | kQuick, {key(use::kRead)},
     "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
     "Gives a range of members by rank, score or name."},
    {"zrangestore", zrangestore, min_words(5), kWrite | kGrows, {key(use::kOverwrite), key(use::kRead, 2)},
     "destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]", "Stores a range of members."},
    {"zrevrange", range_down<By::kRank>, min_words(4), kRead | kQuick, {key(use::kRead)},
     "key start stop [WITHSCORES]", "Gives members by rank, from the highest score."},
    {"zrangebyscore", range_up<By::kScore>, min_words(4), kRead | kQuick, {key(use::kRead)},
     "key min max [WITHSCORES] [LIMIT offset count]", "Gives the members between two scores."},
    {"zrevrangebyscore", range_down<By::kScore>, min_words(4), kRead | kQuick, {key(use::kRead)},
     "key max min [WITHSCORES] [LIMIT offset count]", "Gives the members between two scores, highest first."},
    {"zrangebylex", range_up<By::kName>, min_words(4), kRead | kQuick, {key(use::kRead)},
     "key min max [LIMIT offset count]",
     "Gives the members in an alphabetical range, if all scores are equal."},
    {"zrevrangebylex", range_down<By::kName>, min_words(4), kRead | kQuick, {key(use::kRead)},
     "key max min [LIMIT offset count]", "Gives the members in an alphabetical range, last first."},
    {"zcount", count_range<By::kScore>, exactly(4), kRead | kFast, {key(use::kRead)},
     "key min max", "Counts the members between two scores."},
    {"zlexcount", count_range<By::kName>, exactly(4), kRead | kFast, {key(use::kRead)},
     "key min max", "Counts the members in an alphabetical range."},
    {"zremrangebyrank", remove_range<By::kRank>, exactly(4), kWrite | kQuick, {key(use::kRemove)},
     "key start stop", "Removes the members between two ranks."},
    {"zremrangebyscore", remove_range<By::kScore>, exactly(4), kWrite | kQuick, {key(use::kRemove)},
     "key min max", "Removes the members between two scores."},
    {"zremrangebylex", remove_range<By::kName>, exactly(4), kWrite | kQuick, {key(use::kRemove)},
     "key min max", "Removes the members in an alphabetical range."},
};
// clang-format on

}  // namespace

void add_sorted_set_range_commands(CommandTable& table) { table.add(Group::kSortedSet, kCommands); }

}  // namespace rk
