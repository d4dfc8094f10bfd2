// Commands on a set's members. Those that combine sets are in set_algebra.cpp.

#include <string>
#include <vector>

#include "redkite/engine/command_table.hpp"
#include "types/common/sampling.hpp"
#include "types/common/scan_options.hpp"
#include "types/set/set.hpp"

namespace rk {
namespace {

constexpr Event kSadd{"sadd", kSetEvents};
constexpr Event kSrem{"srem", kSetEvents};
constexpr Event kSpop{"spop", kSetEvents};

Ok reply_with_members(Reply& reply, const Set& set) {
  reply.set(set.size());
  set.for_each([&](const Element& member) { reply.bulk(member.name); });
  return kOk;
}

Status sadd(Call& call) {
  auto set = RK_TRY(call.edit<Set>(call.arg(1), kSadd));
  int64_t added = 0;
  for (const std::string_view name : call.args_from(2)) added += set->add(name);
  return call.reply().integer(added);
}

Status srem(Call& call) {
  auto set = RK_TRY(call.edit<Set>(call.arg(1), kSrem));
  int64_t removed = 0;
  for (const std::string_view name : call.args_from(2)) removed += set->erase(name);
  return call.reply().integer(removed);
}

Status smove(Call& call) {
  const std::string_view name = call.arg(3);
  auto source = RK_TRY(call.edit<Set>(call.arg(1), kSrem));
  if (!source.exists()) return call.reply().integer(0);
  if (call.arg(1) == call.arg(2)) return call.reply().integer(source->contains(name));
  auto target = RK_TRY(call.edit<Set>(call.arg(2), kSadd));
  if (!source->erase(name)) return call.reply().integer(0);
  source.finish();
  target->add(name);
  return call.reply().integer(1);
}

// Replies with each member. The set has at least `count`.
Ok pop_members(Call& call, Set& set, size_t count) {
  constexpr size_t kMembersPerReplay = 1024;
  std::vector<std::string> popped;
  while (count-- > 0) {
    set.visit_random([&](const Element& member) {
      call.reply().bulk(member.name);
      if (call.wants_replay()) popped.emplace_back(member.name);
      set.erase(member.name);
    });
    if (popped.empty() || (count > 0 && popped.size() < kMembersPerReplay)) continue;
    std::vector<std::string_view> words = {"SREM", call.arg(1)};
    words.insert(words.end(), popped.begin(), popped.end());
    call.replay_words(words);
    popped.clear();
  }
  return kOk;
}

Status spop(Call& call) {
  if (call.arg_count() > 3) return err::kSyntax;
  const bool counted = call.arg_count() == 3;
  const size_t count =
      counted ? RK_TRY(parse_integer_between(call.arg(2), 0, INT64_MAX, err::kNotPositive)) : 1;
  auto set = RK_TRY(call.edit<Set>(call.arg(1), kSpop));
  if (!set.exists()) return counted ? call.reply().set(0) : call.reply().null();
  if (!counted) return pop_members(call, *set, 1);
  if (count < set->size()) {
    call.reply().set(count);
    return pop_members(call, *set, count);
  }
  reply_with_members(call.reply(), *set);
  set.erase();
  set.then(event::kDel);
  call.replay_as("DEL", call.arg(1));
  return kOk;
}

Status scard(Call& call) { return call.reply().integer(RK_TRY(call.read<Set>(call.arg(1)))->size()); }

Status sismember(Call& call) {
  return call.reply().integer(RK_TRY(call.read<Set>(call.arg(1)))->contains(call.arg(2)));
}

Status smismember(Call& call) {
  const auto set = RK_TRY(call.read<Set>(call.arg(1)));
  const Argv names = call.args_from(2);
  set->prefetch(names);
  call.reply().array(names.size());
  for (const std::string_view name : names) call.reply().integer(set->contains(name));
  return kOk;
}

Status smembers(Call& call) { return reply_with_members(call.reply(), *RK_TRY(call.read<Set>(call.arg(1)))); }

Status srandmember(Call& call) {
  if (call.arg_count() > 3) return err::kSyntax;
  const bool counted = call.arg_count() == 3;
  const Sampling sampling = counted ? RK_TRY(Sampling::parse(Args(call.args_from(2)))) : Sampling{.count = 1};
  const auto set = RK_TRY(call.read<Set>(call.arg(1)));
  if (!counted && set->empty()) return call.reply().null();
  const size_t count = RK_TRY(sampling.count_from(*set, set->size()));
  if (counted) call.reply().array(count);
  set->visit_sample(count, sampling.repeats, [&](const Element& member) { call.reply().bulk(member.name); });
  return kOk;
}

Status sscan(Call& call) {
  const Cursor cursor = RK_TRY(parse_cursor(call.arg(2)));
  const auto set = RK_TRY(call.read<Set>(call.arg(1)));
  // As in Redis, the options of an absent key go unchecked.
  const ScanOptions options =
      RK_TRY(parse_scan_options(Args(set.exists() ? call.args_from(3) : Argv()), Type::kSet));
  return reply_with_page(call.reply(), [&](FunctionRef<void(std::string_view)> add) {
    return set->scan(cursor, options.count, [&](const Element& member) {
      if (options.matches(member.name)) add(member.name);
    });
  });
}

constexpr Command::Extras kByChance{.tips = tips::kVaries};

// clang-format off
constexpr Command kCommands[] = {
    {"sadd", sadd, min_words(3), kWrite | kGrows | kFast | kByMember, {key(use::kInsert)},
     "key member [member ...]", "Adds members to a set, and counts the new ones."},
    {"srem", srem, min_words(3), kWrite | kFast | kByMember, {key(use::kRemove)},
     "key member [member ...]", "Removes members. A set that becomes empty is deleted."},
    {"smove", smove, exactly(4), kWrite | kFast, {key(use::kPop), key(use::kInsert, 2)},
     "source destination member", "Moves a member from one set to another."},
    {"spop", spop, min_words(2), kWrite | kFast | kRewritten, {key(use::kPop)},
     "key [count]", "Removes random members and gives them.", kByChance},
    {"scard", scard, exactly(2), kRead | kFast, {key(use::kPeek)},
     "key", "Counts a set's members."},
    {"sismember", sismember, exactly(3), kRead | kFast | kByMember, {key(use::kPeek)},
     "key member", "Tells whether a set has a member."},
    {"smismember", smismember, min_words(3), kRead | kFast | kByMember, {key(use::kRead)},
     "key member [member ...]", "Tells which of several members a set has."},
    {"smembers", smembers, exactly(2), kRead, {key(use::kRead)},
     "key", "Gives every member.", {.tips = tips::kUnordered}},
    {"srandmember", srandmember, min_words(2), kRead, {key(use::kRead)},
     "key [count]", "Gives random members; a negative count allows repeats.", kByChance},
    {"sscan", sscan, min_words(3), kRead | kQuick, {key(use::kRead)},
     "key cursor [MATCH pattern] [COUNT count]", "Lists a set's members, a page at a time.", kByChance},
};
// clang-format on

}  // namespace

void add_set_commands(CommandTable& table) { table.add(Group::kSet, kCommands); }

}  // namespace rk
