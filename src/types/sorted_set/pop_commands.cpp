// Sorted-set commands that take the lowest or highest members, at once or by waiting.
#include <algorithm>

#include "redkite/engine/command_table.hpp"
#include "types/common/multi_pop.hpp"
#include "types/sorted_set/commands.hpp"

namespace rk {
namespace {

struct ScoreEnd {
  // Shows `visit` up to `count` members from this end, and removes them.
  void pop(SortedSet& set, size_t count, FunctionRef<void(Scored)> visit) const {
    const size_t size = set.size();
    count = std::min(count, size);
    const Ranks ranks = order == Order::kAscending ? Ranks{0, count} : Ranks{size - count, size};
    set.visit(ranks, order, visit);
    set.erase(ranks);
  }

  Order order;
  Event event;
  std::string_view command;
};

constexpr ScoreEnd kMin{Order::kAscending, {"zpopmin", kSortedSetEvents}, "ZPOPMIN"};
constexpr ScoreEnd kMax{Order::kDescending, {"zpopmax", kSortedSetEvents}, "ZPOPMAX"};

template <const ScoreEnd& kEnd>
Status zpop(Call& call) {
  if (call.arg_count() > 3) return err::kSyntax;
  const bool counted = call.arg_count() == 3;
  const size_t count =
      counted ? RK_TRY(parse_integer_between(call.arg(2), 0, INT64_MAX, err::kNotPositive)) : 1;
  auto set = RK_TRY(call.edit<SortedSet>(call.arg(1), kEnd.event));
  Reply& reply = call.reply();
  if (counted) {
    kEnd.pop(*set, count, ScoredReply(reply, std::min(count, set->size())));
  } else {
    reply.array(set.exists() ? 2 : 0);
    kEnd.pop(*set, 1, [&reply](Scored element) { reply.field(element.name, element.score); });
  }
  return kOk;
}

template <const ScoreEnd& kEnd>
Status bzpop(Call& call) {
  const int64_t timeout_ms = RK_TRY(parse_timeout_seconds(call.last_arg(), call.now()));
  const Argv keys = call.argv().subspan(1, call.arg_count() - 2);
  for (const std::string_view key : keys) {
    auto set = RK_TRY(call.edit<SortedSet>(key, kEnd.event));
    if (!set.exists()) continue;
    kEnd.pop(*set, 1, [&](Scored element) { call.reply().array_of(key, element.name, element.score); });
    call.replay_as(kEnd.command, key);
    return kOk;
  }
  return call.wait_for<SortedSet>(keys, timeout_ms);
}

// Returns false, without a reply, if every key is absent.
Result<bool> pop_from_first(Call& call, const MultiPop& pop) {
  const ScoreEnd& end = pop.from_front ? kMin : kMax;
  Reply& reply = call.reply();
  for (const std::string_view key : pop.keys) {
    auto set = RK_TRY(call.edit<SortedSet>(key, end.event));
    if (!set.exists()) continue;
    const size_t count = std::min(pop.count, set->size());
    reply.array(2);
    reply.bulk(key);
    reply.array(count);
    end.pop(*set, count, [&reply](Scored element) { reply.array_of(element.name, element.score); });
    call.replay_as(end.command, key, count);
    return true;
  }
  return false;
}

Status zmpop(Call& call) {
  const MultiPop pop = RK_TRY(MultiPop::parse(Args(call.args_from(1)), "MIN", "MAX"));
  return RK_TRY(pop_from_first(call, pop)) ? kOk : call.reply().null_array();
}

Status bzmpop(Call& call) {
  const MultiPop pop = RK_TRY(MultiPop::parse(Args(call.args_from(2)), "MIN", "MAX"));
  const int64_t timeout_ms = RK_TRY(parse_timeout_seconds(call.arg(1), call.now()));
  return RK_TRY(pop_from_first(call, pop)) ? kOk : call.wait_for<SortedSet>(pop.keys, timeout_ms);
}

constexpr uint32_t kWaits = kWrite | kBlocks | kRewritten;

// clang-format off
constexpr Command kCommands[] = {
    {"zpopmin", zpop<kMin>, min_words(2), kWrite | kFast, {key(use::kPop)},
     "key [count]", "Removes and gives the lowest members."},
    {"zpopmax", zpop<kMax>, min_words(2), kWrite | kFast, {key(use::kPop)},
     "key [count]", "Removes and gives the highest members."},
    {"bzpopmin", bzpop<kMin>, min_words(3), kWaits | kFast, {keys(use::kPop, 1, -2)},
     "key [key ...] timeout", "Removes and gives the lowest member, waiting for one if need be."},
    {"bzpopmax", bzpop<kMax>, min_words(3), kWaits | kFast, {keys(use::kPop, 1, -2)},
     "key [key ...] timeout", "Removes and gives the highest member, waiting for one if need be."},
    {"zmpop", zmpop, min_words(4), kWrite | kQuick | kRewritten, {counted_keys(use::kPop, 1)},
     "numkeys key [key ...] MIN|MAX [COUNT count]", "Pops members from the first set that has any."},
    {"bzmpop", bzmpop, min_words(5), kWaits | kQuick, {counted_keys(use::kPop, 2)},
     "timeout numkeys key [key ...] MIN|MAX [COUNT count]",
     "Pops members from the first set that has any, waiting if need be."},
};
// clang-format on

}  // namespace

void add_sorted_set_pop_commands(CommandTable& table) { table.add(Group::kSortedSet, kCommands); }

}  // namespace rk
