// Union, intersection and difference of sorted sets and plain sets.
#include <algorithm>

#include "features/set_algebra/algebra.hpp"
#include "redkite/engine/command_table.hpp"
#include "types/common/repeated_keys.hpp"
#include "types/set/set.hpp"
#include "types/sorted_set/commands.hpp"

namespace rk {
namespace {

using algebra::Aggregate;
using algebra::Operand;

enum class Operation { kUnion, kIntersection, kDifference };
enum class Output { kReply, kStore, kCount };

// By `Operation`.
constexpr Event kStores[] = {
    {"zunionstore", kSortedSetEvents}, {"zinterstore", kSortedSetEvents}, {"zdiffstore", kSortedSetEvents}};

struct Request {
  std::vector<Operand> inputs;
  Aggregate aggregate = Aggregate::kSum;
  bool with_scores = false;
  size_t limit = 0;
};

// numkeys key [key ...]
Status take_inputs(Call& call, Args& args, std::vector<Operand>& inputs) {
  const int64_t count = RK_TRY(parse_integer(args.next()));
  if (count < 1) return fail("ERR at least 1 input key is needed for '{}' command", lowercase(call.arg(0)));
  if (static_cast<size_t>(count) > args.remaining()) return err::kSyntax;
  RK_TRY(refuse_absurd_repeats(call, args.rest().first(count)));
  inputs.reserve(count);
  for (const std::string_view key : args.next(count)) {
    const Entry* entry = call.read_any(key);
    if (entry != nullptr && entry->type() != Set::kType && entry->type() != SortedSet::kType)
      return err::kWrongType;
    inputs.push_back({entry});
  }
  return kOk;
}

Result<Aggregate> take_aggregate(Args& args) {
  if (args.take("SUM")) return Aggregate::kSum;
  if (args.take("MIN")) return Aggregate::kMin;
  if (args.take("MAX")) return Aggregate::kMax;
  if (args.take("COUNT")) return Aggregate::kCount;
  return err::kSyntax;
}

// numkeys key [key ...] [WEIGHTS weight ...] [AGGREGATE how] [WITHSCORES] [LIMIT limit]
Result<Request> parse_request(Call& call, Operation operation, Output output) {
  static constexpr Error kBadWeight{"ERR weight value is not a float"};
  static constexpr Error kBadLimit{"ERR LIMIT can't be negative"};
  Args args(call.args_from(output == Output::kStore ? 2 : 1));
  Request request;
  RK_TRY(take_inputs(call, args, request.inputs));
  const bool combines_scores = operation != Operation::kDifference && output != Output::kCount;
  while (args.more()) {
    if (combines_scores && args.take("WEIGHTS", request.inputs.size())) {
      for (Operand& input : request.inputs) input.weight = RK_TRY(parse_double(args.next(), kBadWeight));
    } else if (combines_scores && args.take("AGGREGATE", 1)) {
      request.aggregate = RK_TRY(take_aggregate(args));
    } else if (output == Output::kReply && args.take("WITHSCORES")) {
      request.with_scores = true;
    } else if (output == Output::kCount && args.take("LIMIT", 1)) {
      request.limit = RK_TRY(parse_integer_between(args.next(), 0, INT64_MAX, kBadLimit));
    } else {
      return err::kSyntax;
    }
  }
  // Smallest first: an intersection is quickest so, and sums round as they do in Redis.
  if (operation != Operation::kDifference) std::ranges::stable_sort(request.inputs, {}, &Operand::size);
  return request;
}

void work_out(const Request& request, Operation operation, algebra::Collection& result) {
  if (operation == Operation::kUnion) return result.unite(request.inputs, request.aggregate);
  const auto append = [&result](const algebra::Batch& batch) { result.append(batch); };
  if (operation == Operation::kDifference) return algebra::subtract(request.inputs, append);
  algebra::intersect(request.inputs, request.aggregate, append);
}

template <Operation kOperation>
Status combine(Call& call) {
  const Request request = RK_TRY(parse_request(call, kOperation, Output::kReply));
  algebra::Collection result;
  work_out(request, kOperation, result);
  std::vector<Scored>& elements = result.elements();
  if (!std::is_sorted(elements.begin(), elements.end())) std::sort(elements.begin(), elements.end());
  std::ranges::for_each(elements, ScoredReply(call.reply(), elements.size(), request.with_scores));
  return kOk;
}

template <Operation kOperation>
Status combine_and_store(Call& call) {
  algebra::Collection result;
  work_out(RK_TRY(parse_request(call, kOperation, Output::kStore)), kOperation, result);
  SortedSet::Loader loader(result.elements().size());
  for (const auto& [name, score] : result.elements()) loader.add(name, score);
  return store_sorted_set(call, call.arg(1), loader, kStores[static_cast<size_t>(kOperation)]);
}

Status zintercard(Call& call) {
  const Request request = RK_TRY(parse_request(call, Operation::kIntersection, Output::kCount));
  const size_t limit = request.limit == 0 ? SIZE_MAX : request.limit;
  return call.reply().value(algebra::count_common(request.inputs, limit));
}

constexpr std::array<KeySpec, 3> kInputs = {counted_keys(use::kRead, 1)};
constexpr std::array<KeySpec, 3> kTargetAndInputs = {key(use::kOverwrite), counted_keys(use::kRead, 2)};
constexpr std::string_view kReplySyntax =
    "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE SUM|MIN|MAX|COUNT] [WITHSCORES]";
constexpr std::string_view kStoreSyntax =
    "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE SUM|MIN|MAX|COUNT]";

// clang-format off
constexpr Command kCommands[] = {
    {"zunion", combine<Operation::kUnion>, min_words(3), kRead, kInputs,
     kReplySyntax, "Gives the members that are in any of the sets."},
    {"zinter", combine<Operation::kIntersection>, min_words(3), kRead, kInputs,
     kReplySyntax, "Gives the members that are in all of the sets."},
    {"zdiff", combine<Operation::kDifference>, min_words(3), kRead, kInputs,
     "numkeys key [key ...] [WITHSCORES]", "Gives the members that are only in the first set."},
    {"zunionstore", combine_and_store<Operation::kUnion>, min_words(4), kWrite | kGrows, kTargetAndInputs,
     kStoreSyntax, "Stores the members that are in any of the sets."},
    {"zinterstore", combine_and_store<Operation::kIntersection>, min_words(4), kWrite | kGrows, kTargetAndInputs,
     kStoreSyntax, "Stores the members that are in all of the sets."},
    {"zdiffstore", combine_and_store<Operation::kDifference>, min_words(4), kWrite | kGrows, kTargetAndInputs,
     "destination numkeys key [key ...]", "Stores the members that are only in the first set."},
    {"zintercard", zintercard, min_words(3), kRead, kInputs,
     "numkeys key [key ...] [LIMIT limit]", "Counts the members that are in all of the sets."},
};
// clang-format on

}  // namespace

void add_sorted_set_algebra_commands(CommandTable& table) { table.add(Group::kSortedSet, kCommands); }

}  // namespace rk
