// Lists as queues and stacks: pushing and popping, with or without waiting. A command that may wait
// replicates as one that does not.
#include <algorithm>

#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/common/multi_pop.hpp"
#include "types/list/side.hpp"

namespace rk {
namespace {

// Replies with the elements, and gives their number.
size_t pop_as_array(Reply& reply, List& list, End end, size_t most) {
  const size_t count = std::min(most, list.size());
  reply.array(count);
  list.walk(end, 0, count, [&reply](std::string_view element) { reply.bulk(element); });
  list.pop(end, count);
  return count;
}

enum class IfAbsent { kCreate, kSkip };

template <const Side& kSide, IfAbsent kIfAbsent = IfAbsent::kCreate>
Status push(Call& call) {
  auto list = RK_TRY(call.edit<List>(call.arg(1), kSide.push));
  if (list.exists() || kIfAbsent == IfAbsent::kCreate) {
    for (const std::string_view element : call.args_from(2)) list->push(kSide.end, element);
  }
  return call.reply().value(list->size());
}

template <const Side& kSide>
Status pop(Call& call) {
  if (call.arg_count() > 3) return wrong_arity(call.command());
  const bool counted = call.arg_count() == 3;
  const size_t count =
      counted ? RK_TRY(parse_integer_between(call.arg(2), 0, INT64_MAX, err::kNotPositive)) : 1;
  auto list = RK_TRY(call.edit<List>(call.arg(1), kSide.pop));
  if (!list.exists()) return counted ? call.reply().null_array() : call.reply().null();
  if (counted) {
    pop_as_array(call.reply(), *list, kSide.end, count);
  } else {
    call.reply().bulk(list->peek(kSide.end));
    list->pop(kSide.end);
  }
  return kOk;
}

template <const Side& kSide>
Status blocking_pop(Call& call) {
  const int64_t timeout_ms = RK_TRY(parse_timeout_seconds(call.last_arg(), call.now()));
  const Argv keys = call.argv().subspan(1, call.arg_count() - 2);
  for (const std::string_view key : keys) {
    auto list = RK_TRY(call.edit<List>(key, kSide.pop));
    if (!list.exists()) continue;
    call.reply().array_of(key, list->peek(kSide.end));
    list->pop(kSide.end);
    call.replay_as(kSide.pop_command, key);
    return kOk;
  }
  return call.wait_for<List>(keys, timeout_ms);
}

// Returns false, without a reply, if every key is absent.
Result<bool> pop_from_first(Call& call, const MultiPop& pop) {
  const Side& side = pop.from_front ? kLeft : kRight;
  for (const std::string_view key : pop.keys) {
    auto list = RK_TRY(call.edit<List>(key, side.pop));
    if (!list.exists()) continue;
    call.reply().array(2);
    call.reply().bulk(key);
    call.replay_as(side.pop_command, key, pop_as_array(call.reply(), *list, side.end, pop.count));
    return true;
  }
  return false;
}

Status lmpop(Call& call) {
  const MultiPop pop = RK_TRY(MultiPop::parse(Args(call.args_from(1)), kLeft.keyword, kRight.keyword));
  return RK_TRY(pop_from_first(call, pop)) ? kOk : call.reply().null_array();
}

Status blmpop(Call& call) {
  const MultiPop pop = RK_TRY(MultiPop::parse(Args(call.args_from(2)), kLeft.keyword, kRight.keyword));
  const int64_t timeout_ms = RK_TRY(parse_timeout_seconds(call.arg(1), call.now()));
  return RK_TRY(pop_from_first(call, pop)) ? kOk : call.wait_for<List>(pop.keys, timeout_ms);
}

constexpr uint32_t kPushes = kWrite | kGrows | kFast;
constexpr uint32_t kWaits = kWrite | kBlocks | kRewritten | kQuick;

// clang-format off
constexpr Command kCommands[] = {
    {"lpush", push<kLeft>, min_words(3), kPushes, {key(use::kInsert)},
     "key element [element ...]", "Adds elements to the front of a list, one after another."},
    {"rpush", push<kRight>, min_words(3), kPushes, {key(use::kInsert)},
     "key element [element ...]", "Adds elements to the back of a list."},
    {"lpushx", push<kLeft, IfAbsent::kSkip>, min_words(3), kPushes, {key(use::kInsert)},
     "key element [element ...]", "LPUSH, if the list exists."},
    {"rpushx", push<kRight, IfAbsent::kSkip>, min_words(3), kPushes, {key(use::kInsert)},
     "key element [element ...]", "RPUSH, if the list exists."},
    {"lpop", pop<kLeft>, min_words(2), kWrite | kFast, {key(use::kPop)},
     "key [count]", "Removes and gives the first elements of a list."},
    {"rpop", pop<kRight>, min_words(2), kWrite | kFast, {key(use::kPop)},
     "key [count]", "Removes and gives the last elements of a list."},
    {"blpop", blocking_pop<kLeft>, min_words(3), kWaits, {keys(use::kPop, 1, -2)},
     "key [key ...] timeout-seconds",
     "Pops the front element of the first list that exists, or waits for one."},
    {"brpop", blocking_pop<kRight>, min_words(3), kWaits, {keys(use::kPop, 1, -2)},
     "key [key ...] timeout-seconds",
     "Pops the back element of the first list that exists, or waits for one."},
    {"lmpop", lmpop, min_words(4), kWrite | kRewritten | kQuick, {counted_keys(use::kPop, 1)},
     "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
     "Removes and gives elements of the first list that exists."},
    {"blmpop", blmpop, min_words(5), kWaits, {counted_keys(use::kPop, 2)},
     "timeout-seconds numkeys key [key ...] <LEFT | RIGHT> [COUNT count]", "LMPOP, waiting for a list if need be."},
};
// clang-format on

}  // namespace

void add_list_end_commands(CommandTable& table) { table.add(Group::kList, kCommands); }

}  // namespace rk
