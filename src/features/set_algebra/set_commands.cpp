// Intersections, unions and differences of sets.

#include <algorithm>
#include <vector>

#include "features/set_algebra/algebra.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/common/repeated_keys.hpp"
#include "types/set/set.hpp"

namespace rk {
namespace {

constexpr Event kSinterStore{"sinterstore", kSetEvents};
constexpr Event kSunionStore{"sunionstore", kSetEvents};
constexpr Event kSdiffStore{"sdiffstore", kSetEvents};

using algebra::Batch;
using algebra::Operand;
using Sets = std::vector<Operand>;
using SetOperation = void(Sets&, algebra::BatchVisitor);

Result<Sets> read_sets(Call& call, Argv keys) {
  RK_TRY(refuse_absurd_repeats(call, keys));
  Sets sets;
  sets.reserve(keys.size());
  for (const std::string_view key : keys) sets.push_back({RK_TRY(call.read<Set>(key))->entry()});
  return sets;
}

// Smallest first, and each key once.
algebra::Operands distinct_by_size(Sets& sets) {
  std::ranges::sort(sets, {}, [](const Operand& set) { return std::pair(set.size(), set.entry); });
  const auto same = [](const Operand& a, const Operand& b) { return a.entry == b.entry; };
  return {sets.begin(), std::unique(sets.begin(), sets.end(), same)};
}

void intersect(Sets& sets, algebra::BatchVisitor visit) {
  algebra::intersect(distinct_by_size(sets), algebra::Aggregate::kSum, visit);
}

void subtract(Sets& sets, algebra::BatchVisitor visit) { algebra::subtract(sets, visit); }

template <SetOperation kSetOperation>
Status combine_sets(Call& call) {
  Sets sets = RK_TRY(read_sets(call, call.args_from(1)));
  Reply& reply = call.reply();
  const Reply::Open header = reply.open();
  size_t count = 0;
  kSetOperation(sets, [&](const Batch& batch) {
    for (const std::string_view name : batch.names_held()) reply.bulk(name);
    count += batch.size;
  });
  return reply.close(header, count, Reply::Shape::kSet);
}

void load(Set& set, std::span<const Scored> distinct) {
  std::vector<Element> members(distinct.size());
  std::ranges::transform(distinct, members.begin(), [](Scored member) { return Element{member.name}; });
  set.load(members, members.size());
}

template <SetOperation kSetOperation>
void collect(Sets& sets, Set& result) {
  algebra::Collection members;
  kSetOperation(sets, [&](const Batch& batch) { members.append(batch); });
  load(result, members.elements());
}

void unite(Sets& sets, Set& result) {
  algebra::Collection members;
  members.unite(sets, algebra::Aggregate::kSum);
  load(result, members.elements());
}

template <void kFill(Sets&, Set&), const Event& kEvent>
Status combine_into_key(Call& call) {
  Sets sets = RK_TRY(read_sets(call, call.args_from(2)));
  Owned<Set> result;
  kFill(sets, *result);
  const size_t size = result->size();
  call.store(call.arg(1), result, kEvent);
  return call.reply().integer(size);
}

Status sunion(Call& call) {
  algebra::Collection all;
  all.unite(RK_TRY(read_sets(call, call.args_from(1))), algebra::Aggregate::kSum);
  std::vector<Scored>& members = all.elements();
  if (members.size() <= Set::kMaxPackedCount) {
    // Integers come in the order that a set of them would have.
    const auto number = [](Scored member) { return to_integer(member.name); };
    const auto is_number = [number](Scored member) { return number(member).has_value(); };
    std::sort(members.begin(), std::ranges::find_if_not(members, is_number),
              [number](Scored a, Scored b) { return number(a) < number(b); });
  }
  Reply& reply = call.reply();
  reply.set(members.size());
  for (const Scored& member : members) reply.bulk(member.name);
  return kOk;
}

struct SetCount {
  Sets sets;
  size_t limit;
};

enum class Approx { kRefused, kAllowed };

// numkeys key [key ...] [APPROX] [LIMIT limit]
Result<SetCount> read_set_count(Call& call, Approx approx) {
  static constexpr Error kTooFewKeys{"ERR Number of keys can't be greater than number of args"};
  static constexpr Error kBadLimit{"ERR LIMIT can't be negative"};
  Args args(call.args_from(1));
  const size_t key_count = RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, err::kBadKeyCount));
  if (key_count > args.remaining()) return kTooFewKeys;
  const Argv keys = args.next(key_count);
  size_t limit = 0;
  while (args.more()) {
    if (approx == Approx::kAllowed && args.take("APPROX")) continue;  // The exact count will do.
    if (!args.take("LIMIT", 1)) return err::kSyntax;
    limit = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadLimit));
  }
  return SetCount{RK_TRY(read_sets(call, keys)), limit == 0 ? SIZE_MAX : limit};
}

Status sintercard(Call& call) {
  SetCount count = RK_TRY(read_set_count(call, Approx::kRefused));
  return call.reply().integer(algebra::count_common(distinct_by_size(count.sets), count.limit));
}

Status sunioncard(Call& call) {
  SetCount count = RK_TRY(read_set_count(call, Approx::kAllowed));
  return call.reply().integer(algebra::count_union(distinct_by_size(count.sets), count.limit));
}

Status sdiffcard(Call& call) {
  const SetCount count = RK_TRY(read_set_count(call, Approx::kRefused));
  return call.reply().integer(algebra::count_difference(count.sets, count.limit));
}

constexpr Command::Extras kAnyOrder{.tips = tips::kUnordered};
constexpr std::array<KeySpec, 3> kTargetAndSources = {key(use::kOverwrite), keys(use::kRead, 2)};

// clang-format off
constexpr Command kCommands[] = {
    {"sinter", combine_sets<intersect>, min_words(2), kRead, {keys(use::kRead)},
     "key [key ...]", "Gives the members that all the sets have.", kAnyOrder},
    {"sunion", sunion, min_words(2), kRead, {keys(use::kRead)},
     "key [key ...]", "Gives the members that any of the sets has.", kAnyOrder},
    {"sdiff", combine_sets<subtract>, min_words(2), kRead, {keys(use::kRead)},
     "key [key ...]", "Gives the members that only the first set has.", kAnyOrder},
    {"sinterstore", combine_into_key<collect<intersect>, kSinterStore>, min_words(3), kWrite | kGrows, kTargetAndSources,
     "destination key [key ...]", "Stores the members that all the sets have."},
    {"sunionstore", combine_into_key<unite, kSunionStore>, min_words(3), kWrite | kGrows, kTargetAndSources,
     "destination key [key ...]", "Stores the members that any of the sets has."},
    {"sdiffstore", combine_into_key<collect<subtract>, kSdiffStore>, min_words(3), kWrite | kGrows, kTargetAndSources,
     "destination key [key ...]", "Stores the members that only the first set has."},
    {"sintercard", sintercard, min_words(3), kRead, {counted_keys(use::kRead, 1)},
     "numkeys key [key ...] [LIMIT limit]", "Counts the members that all the sets have."},
    {"sunioncard", sunioncard, min_words(3), kRead, {counted_keys(use::kRead, 1)},
     "numkeys key [key ...] [APPROX] [LIMIT limit]", "Counts the members that any of the sets has."},
    {"sdiffcard", sdiffcard, min_words(3), kRead, {counted_keys(use::kRead, 1)},
     "numkeys key [key ...] [LIMIT limit]", "Counts the members that only the first set has."},
};
// clang-format on

}  // namespace

void add_set_algebra_commands(CommandTable& table) { table.add(Group::kSet, kCommands); }

}  // namespace rk
