// Sorted-set commands on single members.
#include "types/sorted_set/commands.hpp"

#include <cmath>
#include <unordered_set>

#include "redkite/base/random.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/common/sampling.hpp"
#include "types/common/scan_options.hpp"

namespace rk {
namespace {

constexpr Event kZincr{"zincr", kSortedSetEvents};
constexpr Event kZrem{"zrem", kSortedSetEvents};

struct AddOptions {
  // The score to store, if the options allow one. A sum may be NaN.
  std::optional<double> decide(std::optional<double> old, double given) const {
    if (!old) return xx ? std::nullopt : std::optional(given);
    const double score = increment ? *old + given : given;
    if (nx || (gt && score <= *old) || (lt && score >= *old)) return std::nullopt;
    return score;
  }

  bool nx = false;
  bool xx = false;
  bool gt = false;
  bool lt = false;
  bool count_changed = false;
  bool increment = false;
};

// [NX | XX] [GT | LT] [CH] [INCR], which must leave pairs of score and member.
Status take_add_options(Args& args, AddOptions& options) {
  static constexpr Error kNxWithXx{"ERR XX and NX options at the same time are not compatible"};
  static constexpr Error kClashingConditions{
      "ERR GT, LT, and/or NX options at the same time are not compatible"};
  static constexpr Error kSeveralIncrements{"ERR INCR option supports a single increment-element pair"};
  while (true) {
    if (args.take("NX"))
      options.nx = true;
    else if (args.take("XX"))
      options.xx = true;
    else if (args.take("GT"))
      options.gt = true;
    else if (args.take("LT"))
      options.lt = true;
    else if (args.take("CH"))
      options.count_changed = true;
    else if (args.take("INCR"))
      options.increment = true;
    else
      break;
  }
  if (!args.more() || args.remaining() % 2 != 0) return err::kSyntax;
  if (options.nx && options.xx) return kNxWithXx;
  if (options.nx + options.gt + options.lt > 1) return kClashingConditions;
  if (options.increment && args.remaining() > 2) return kSeveralIncrements;
  return kOk;
}

Status increment_score(Call& call, const AddOptions& options, Scored increment) {
  static constexpr Error kNan{"ERR resulting score is not a number (NaN)"};
  auto set = RK_TRY(call.edit<SortedSet>(call.arg(1), kZincr));
  std::optional<double> sum;
  set->update(increment.name, [&](std::optional<double> old) {
    sum = options.decide(old, increment.score);
    return sum && std::isnan(*sum) ? std::nullopt : sum;
  });
  if (sum && std::isnan(*sum)) return kNan;
  return call.reply().value(sum);
}

Status add(Call& call, AddOptions options) {
  Args args(call.args_from(2));
  RK_TRY(take_add_options(args, options));
  const Argv pairs = args.rest();
  const double first_score = RK_TRY(parse_double(pairs[0]));
  if (options.increment) return increment_score(call, options, {pairs[1], first_score});
  for (size_t i = 2; i < pairs.size(); i += 2) RK_TRY(parse_double(pairs[i]));

  auto set = RK_TRY(call.edit<SortedSet>(call.arg(1), kZadd));
  const size_t old_size = set->size();
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const double score = i == 0 ? first_score : *parse_double(pairs[i]);
    set->update(pairs[i + 1], [&](std::optional<double> old) { return options.decide(old, score); });
  }
  return call.reply().value(options.count_changed ? set->changes() : set->size() - old_size);
}

Status zadd(Call& call) { return add(call, {}); }

Status zincrby(Call& call) { return add(call, {.increment = true}); }

Status zrem(Call& call) {
  auto set = RK_TRY(call.edit<SortedSet>(call.arg(1), kZrem));
  for (const std::string_view name : call.args_from(2)) set->erase(name);
  return call.reply().value(set->changes());
}

Status zcard(Call& call) { return call.reply().value(RK_TRY(call.read<SortedSet>(call.arg(1)))->size()); }

Status zscore(Call& call) {
  return call.reply().value(RK_TRY(call.read<SortedSet>(call.arg(1)))->score_of(call.arg(2)));
}

Status zmscore(Call& call) {
  const auto set = RK_TRY(call.read<SortedSet>(call.arg(1)));
  call.reply().array(call.arg_count() - 2);
  for (const std::string_view name : call.args_from(2)) call.reply().value(set->score_of(name));
  return kOk;
}

template <Order kOrder>
Status zrank(Call& call) {
  if (call.arg_count() > 4) return wrong_arity(call.command());
  Args args(call.args_from(3));
  const bool with_score = args.take("WITHSCORE");
  if (args.more()) return err::kSyntax;
  const auto set = RK_TRY(call.read<SortedSet>(call.arg(1)));
  const auto found = set->rank_of(call.arg(2));
  if (!found) return with_score ? call.reply().null_array() : call.reply().null();
  const size_t rank = kOrder == Order::kAscending ? found->rank : set->size() - 1 - found->rank;
  return with_score ? call.reply().array_of(rank, found->score) : call.reply().value(rank);
}

void visit_rank(const SortedSet& set, size_t rank, FunctionRef<void(Scored)> visit) {
  set.visit({rank, rank + 1}, Order::kAscending, visit);
}

// Floyd's algorithm: one draw for each member.
void visit_distinct(const SortedSet& set, size_t count, FunctionRef<void(Scored)> visit) {
  if (count == set.size()) return set.visit({0, count}, Order::kDescending, visit);
  std::unordered_set<size_t> drawn(count);
  for (size_t last = set.size() - count; last < set.size(); ++last) {
    const size_t draw = random_below(last + 1);
    visit_rank(set, *drawn.insert(drawn.contains(draw) ? last : draw).first, visit);
  }
}

Status zrandmember(Call& call) {
  if (call.arg_count() == 2) {
    const auto set = RK_TRY(call.read<SortedSet>(call.arg(1)));
    if (!set.exists()) return call.reply().null();
    visit_rank(*set, random_below(set->size()), [&call](Scored element) { call.reply().bulk(element.name); });
    return kOk;
  }
  const Sampling sampling = RK_TRY(Sampling::parse(Args(call.args_from(2)), "WITHSCORES"));
  const auto set = RK_TRY(call.read<SortedSet>(call.arg(1)));
  const size_t count = RK_TRY(sampling.count_from(*set, set->size()));
  const ScoredReply reply(call.reply(), count, sampling.with_values);
  if (sampling.repeats) {
    for (size_t i = 0; i < count; ++i) visit_rank(*set, random_below(set->size()), reply);
  } else {
    visit_distinct(*set, count, reply);
  }
  return kOk;
}

Status zscan(Call& call) {
  const Cursor cursor = RK_TRY(parse_cursor(call.arg(2)));
  const auto set = RK_TRY(call.read<SortedSet>(call.arg(1)));
  ScanOptions options;
  if (set.exists()) options = RK_TRY(parse_scan_options(Args(call.args_from(3)), SortedSet::kType));
  // Here alone, Redis gives a large set's 0.1 as 0.10000000000000001.
  const bool prints_all_digits = set->encoding() == "skiplist";
  return reply_with_page(call.reply(), [&](FunctionRef<void(std::string_view)> add_word) {
    return set->scan(cursor, options.count, [&](Scored element) {
      if (!options.matches(element.name)) return;
      add_word(element.name);
      const bool is_plain_integer = std::abs(element.score) < 1e15 &&
                                    element.score == static_cast<double>(static_cast<int64_t>(element.score));
      if (!prints_all_digits || is_plain_integer) return add_word(NumberText(element.score));
      char text[32];
      add_word(
          {text, std::to_chars(text, std::end(text), element.score, std::chars_format::general, 17).ptr});
    });
  });
}

constexpr uint32_t kReadsMember = kRead | kFast | kByMember;
constexpr Command::Extras kUnpredictable{.tips = tips::kVaries};

// clang-format off
constexpr Command kCommands[] = {
    {"zadd", zadd, min_words(4), kWrite | kGrows | kFast | kByLastMember, {key(use::kUpdate)},
     "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]", "Adds members, or changes their scores."},
    {"zincrby", zincrby, exactly(4), kWrite | kGrows | kFast | kByLastMember, {key(use::kReadUpdate)},
     "key increment member", "Adds to a member's score."},
    {"zrem", zrem, min_words(3), kWrite | kFast | kByMember, {key(use::kRemove)},
     "key member [member ...]", "Removes members."},
    {"zcard", zcard, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Counts the members."},
    {"zscore", zscore, exactly(3), kReadsMember, {key(use::kRead)},
     "key member", "Gives a member's score."},
    {"zmscore", zmscore, min_words(3), kReadsMember, {key(use::kRead)},
     "key member [member ...]", "Gives several members' scores."},
    {"zrank", zrank<Order::kAscending>, min_words(3), kReadsMember, {key(use::kRead)},
     "key member [WITHSCORE]", "Gives a member's rank, from the lowest score."},
    {"zrevrank", zrank<Order::kDescending>, min_words(3), kReadsMember, {key(use::kRead)},
     "key member [WITHSCORE]", "Gives a member's rank, from the highest score."},
    {"zrandmember", zrandmember, min_words(2), kRead | kQuick, {key(use::kRead)},
     "key [count [WITHSCORES]]", "Gives random members; a negative count allows repeats.", kUnpredictable},
    {"zscan", zscan, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key cursor [MATCH pattern] [COUNT count]",
     "Lists the members and scores, a page at a time.", kUnpredictable},
};
// clang-format on

}  // namespace

void add_sorted_set_commands(CommandTable& table) { table.add(Group::kSortedSet, kCommands); }

}  // namespace rk
