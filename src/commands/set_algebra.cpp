// Intersections, unions and differences of sets.

#include <algorithm>
#include <vector>

#include "commands/repeated_keys.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "redkite/types/set.hpp"

namespace rk {
namespace {

constexpr Event kSinterStore{"sinterstore", kSetEvents};
constexpr Event kSunionStore{"sunionstore", kSetEvents};
constexpr Event kSdiffStore{"sdiffstore", kSetEvents};

using Operands = std::span<View<Set>>;
// Visits each member of the result once.
using Operation = void(Operands, Set::Visitor);

Result<std::vector<View<Set>>> read_sets(Call& call, Argv keys) {
  RK_TRY(refuse_absurd_repeats(call, keys));
  std::vector<View<Set>> sets;
  sets.reserve(keys.size());
  for (const std::string_view key : keys) sets.push_back(RK_TRY(call.read<Set>(key)));
  return sets;
}

// Smallest first, and each key once.
Operands distinct_by_size(Operands sets) {
  const auto rank = [](const View<Set>& set) { return std::pair(set->size(), set->entry()); };
  std::ranges::sort(sets, {}, rank);
  const auto same = [](const View<Set>& a, const View<Set>& b) { return a->entry() == b->entry(); };
  return {sets.begin(), std::unique(sets.begin(), sets.end(), same)};
}

bool is_in_all(Operands sets, std::string_view name) {
  return std::ranges::all_of(sets, [name](const View<Set>& set) { return set->contains(name); });
}

void add_all(Operands sets, Set& result) {
  for (const View<Set>& set : sets) set->for_each([&](const Element& member) { result.add(member.name); });
}

void intersect(Operands sets, Set::Visitor visit) {
  sets = distinct_by_size(sets);
  sets[0]->for_each([&](const Element& member) {
    if (is_in_all(sets.subspan(1), member.name)) visit(member);
  });
}

void unite(Operands sets, Set::Visitor visit) {
  Owned<Set> all;
  add_all(sets, *all);
  all->for_each(visit);
  all->free_at_once();
}

void subtract(Operands sets, Set::Visitor visit) {
  // Adding a member to a set costs about this many lookups.
  constexpr size_t kLookupsPerAdd = 4;
  const Set& first = *sets[0];
  Operands others = distinct_by_size(sets.subspan(1));
  size_t other_members = 0;
  for (const View<Set>& other : others) other_members += other->size();

  // Many small sets are quicker to merge than to search one by one.
  Owned<Set> merged;
  if (others.size() > 1 && first.size() * (others.size() - 1) > other_members * kLookupsPerAdd) {
    add_all(std::exchange(others, {}), *merged);
  }
  first.for_each([&](const Element& member) {
    const auto has_it = [&](const View<Set>& other) { return other->contains(member.name); };
    if (std::ranges::none_of(others, has_it) && (!merged->exists() || !merged->contains(member.name)))
      visit(member);
  });
  merged->free_at_once();
}

template <Operation kOperation>
Status combine(Call& call) {
  auto sets = RK_TRY(read_sets(call, call.args_from(1)));
  Reply& reply = call.reply();
  const Reply::Open header = reply.open();
  size_t count = 0;
  kOperation(sets, [&](const Element& member) {
    reply.bulk(member.name);
    ++count;
  });
  return reply.close(header, count, Reply::Shape::kSet);
}

template <Operation kOperation>
void collect(Operands sets, Set& result) {
  kOperation(sets, [&](const Element& member) { result.add(member.name); });
}

template <void kFill(Operands, Set&), const Event& kEvent>
Status combine_into_key(Call& call) {
  auto sets = RK_TRY(read_sets(call, call.args_from(2)));
  Owned<Set> result;
  kFill(sets, *result);
  const size_t size = result->size();
  call.store(call.arg(1), result, kEvent);
  return call.reply().integer(size);
}

// SINTERCARD numkeys key [key ...] [LIMIT limit]
Status sintercard(Call& call) {
  static constexpr Error kTooFewKeys{"ERR Number of keys can't be greater than number of args"};
  static constexpr Error kBadLimit{"ERR LIMIT can't be negative"};
  Args args(call.args_from(1));
  const size_t key_count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, err::kBadKeyCount));
  if (key_count > args.remaining()) return kTooFewKeys;
  const Argv keys = args.next(key_count);
  size_t limit = 0;
  while (args.more()) {
    if (!args.take("LIMIT", 1)) return err::kSyntax;
    limit = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadLimit));
  }
  if (limit == 0) limit = SIZE_MAX;

  auto all_sets = RK_TRY(read_sets(call, keys));
  const Operands sets = distinct_by_size(all_sets);
  size_t count = 0;
  Cursor cursor = 0;
  do {
    cursor = sets[0]->scan(cursor, limit, [&](const Element& member) {
      if (count < limit && is_in_all(sets.subspan(1), member.name)) ++count;
    });
  } while (cursor != 0 && count < limit);
  return call.reply().integer(count);
}

constexpr Command::Extras kAnyOrder{.tips = "nondeterministic_output_order"};
constexpr std::array<KeySpec, 3> kTargetAndSources = {key(use::kOverwrite), keys(use::kRead, 2)};

// clang-format off
constexpr Command kCommands[] = {
    {"sinter", combine<intersect>, min_words(2), kRead, {keys(use::kRead)},
     "key [key ...]", "Gives the members that all the sets have.", kAnyOrder},
    {"sunion", combine<unite>, min_words(2), kRead, {keys(use::kRead)},
     "key [key ...]", "Gives the members that any of the sets has.", kAnyOrder},
    {"sdiff", combine<subtract>, min_words(2), kRead, {keys(use::kRead)},
     "key [key ...]", "Gives the members that only the first set has.", kAnyOrder},
    {"sinterstore", combine_into_key<collect<intersect>, kSinterStore>, min_words(3), kWrite | kGrows, kTargetAndSources,
     "destination key [key ...]", "Stores the members that all the sets have."},
    {"sunionstore", combine_into_key<add_all, kSunionStore>, min_words(3), kWrite | kGrows, kTargetAndSources,
     "destination key [key ...]", "Stores the members that any of the sets has."},
    {"sdiffstore", combine_into_key<collect<subtract>, kSdiffStore>, min_words(3), kWrite | kGrows, kTargetAndSources,
     "destination key [key ...]", "Stores the members that only the first set has."},
    {"sintercard", sintercard, min_words(3), kRead, {counted_keys(use::kRead, 1)},
     "numkeys key [key ...] [LIMIT limit]", "Counts the members that all the sets have."},
};
// clang-format on

}  // namespace

void add_set_algebra_commands(CommandTable& table) { table.add(Group::kSet, kCommands); }

}  // namespace rk
