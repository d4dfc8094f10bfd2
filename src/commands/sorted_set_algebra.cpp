// Union, intersection and difference of sorted sets and plain sets.
#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <unordered_map>

#include "commands/repeated_keys.hpp"
#include "commands/sorted_set.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/engine/command_table.hpp"
#include "redkite/types/set.hpp"

namespace rk {
namespace {

enum class Operation { kUnion, kIntersection, kDifference };
enum class Output { kReply, kStore, kCount };
enum class Aggregate { kSum, kMin, kMax, kCount };

// By `Operation`.
constexpr Event kStores[] = {
    {"zunionstore", kSortedSetEvents}, {"zinterstore", kSortedSetEvents}, {"zdiffstore", kSortedSetEvents}};

// A sorted set, or a plain set whose members all score 1.
struct Input {
  bool is_plain() const { return entry != nullptr && entry->type() == Set::kType; }
  size_t size() const { return is_plain() ? View<Set>(entry)->size() : View<SortedSet>(entry)->size(); }

  std::optional<double> score_of(std::string_view name) const {
    if (!is_plain()) return View<SortedSet>(entry)->score_of(name);
    return View<Set>(entry)->contains(name) ? std::optional(1.0) : std::nullopt;
  }

  // The name dies with the visit.
  void for_each(FunctionRef<void(Scored)> visit) const {
    if (!is_plain()) return View<SortedSet>(entry)->visit({0, size()}, Order::kAscending, visit);
    View<Set>(entry)->for_each([visit](const Element& member) { visit({member.name, 1}); });
  }

  // A walk that can stop early.
  Cursor scan(Cursor cursor, FunctionRef<void(std::string_view)> visit) const {
    constexpr size_t kPage = 64;
    const auto visit_name = [visit](const auto& element) { visit(element.name); };
    return is_plain() ? View<Set>(entry)->scan(cursor, kPage, visit_name)
                      : View<SortedSet>(entry)->scan(cursor, kPage, visit_name);
  }

  const Entry* entry;
  double weight = 1;
};

struct Request {
  std::span<const Input> others() const { return std::span(inputs).subspan(1); }

  double weigh(const Input& input, double score) const {
    return aggregate == Aggregate::kCount ? input.weight : input.weight * score;
  }

  std::vector<Input> inputs;
  Aggregate aggregate = Aggregate::kSum;
  bool with_scores = false;
  size_t limit = 0;
};

// Infinities that cancel out, or meet a weight of zero, give zero.
double zero_if_nan(double score) { return std::isnan(score) ? 0 : score; }

double fold(Aggregate aggregate, double so_far, double score) {
  if (aggregate == Aggregate::kMin) return std::min(so_far, score);
  if (aggregate == Aggregate::kMax) return std::max(so_far, score);
  return zero_if_nan(so_far + score);
}

// numkeys key [key ...]
Status take_inputs(Call& call, Args& args, std::vector<Input>& inputs) {
  const int64_t count = RK_TRY(parse_integer(args.next()));
  if (count < 1) return fail("ERR at least 1 input key is needed for '{}' command", lowercase(call.arg(0)));
  if (static_cast<size_t>(count) > args.remaining()) return err::kSyntax;
  RK_TRY(refuse_absurd_repeats(call, args.rest().first(count)));
  inputs.reserve(count);
  for (const std::string_view key : args.next(count)) {
    const Input input{call.read_any(key)};
    if (input.entry != nullptr && !input.is_plain() && input.entry->type() != SortedSet::kType)
      return err::kWrongType;
    inputs.push_back(input);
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
      for (Input& input : request.inputs) input.weight = RK_TRY(parse_double(args.next(), kBadWeight));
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
  if (operation != Operation::kDifference) std::ranges::stable_sort(request.inputs, {}, &Input::size);
  return request;
}

// Works out the elements of a result, in no order, and owns their names.
class Combination {
 public:
  Combination(const Request& request, Operation operation) {
    if (operation == Operation::kUnion)
      unite(request);
    else if (operation == Operation::kIntersection)
      intersect(request);
    else
      subtract(request);
  }

  std::vector<Scored>& elements() { return elements_; }

 private:
  void add(std::string_view name, double score) {
    char* copy = static_cast<char*>(arena_.allocate(name.size(), 1));
    elements_.push_back({{copy, name.copy(copy, name.size())}, score});
  }

  void unite(const Request& request) {
    std::pmr::unordered_map<std::string_view, size_t, StringHash> positions(request.inputs.back().size(),
                                                                            &arena_);
    for (const Input& input : request.inputs) {
      input.for_each([&](Scored element) {
        const double score = zero_if_nan(request.weigh(input, element.score));
        if (const auto known = positions.find(element.name); known != positions.end()) {
          double& so_far = elements_[known->second].score;
          so_far = fold(request.aggregate, so_far, score);
        } else {
          add(element.name, score);
          positions.emplace(elements_.back().name, elements_.size() - 1);
        }
      });
    }
  }

  void intersect(const Request& request) {
    request.inputs[0].for_each([&](Scored element) {
      double score = zero_if_nan(request.weigh(request.inputs[0], element.score));
      for (const Input& other : request.others()) {
        const auto found = other.score_of(element.name);
        if (!found) return;
        score = fold(request.aggregate, score, request.weigh(other, *found));
      }
      add(element.name, score);
    });
  }

  // An input smaller than the first is cheaper to walk once than to ask about every element.
  void subtract(const Request& request) {
    const Input& first = request.inputs[0];
    Owned<Set> excluded;
    std::vector<Input> asked;
    for (const Input& other : request.others()) {
      if (request.others().size() == 1 || other.size() >= first.size()) {
        asked.push_back(other);
      } else {
        other.for_each([&](Scored element) { excluded->add(element.name); });
      }
    }
    asked.push_back({excluded->entry()});
    first.for_each([&](Scored element) {
      const auto has_it = [&](const Input& other) { return other.score_of(element.name).has_value(); };
      if (std::ranges::none_of(asked, has_it)) add(element.name, element.score);
    });
  }

  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Scored> elements_;
};

template <Operation kOperation>
Status combine(Call& call) {
  const Request request = RK_TRY(parse_request(call, kOperation, Output::kReply));
  Combination result(request, kOperation);
  std::vector<Scored>& elements = result.elements();
  std::sort(elements.begin(), elements.end());
  std::ranges::for_each(elements, ScoredReply(call.reply(), elements.size(), request.with_scores));
  return kOk;
}

template <Operation kOperation>
Status combine_and_store(Call& call) {
  Combination result(RK_TRY(parse_request(call, kOperation, Output::kStore)), kOperation);
  SortedSet::Loader loader(result.elements().size());
  for (const auto& [name, score] : result.elements()) loader.add(name, score);
  return store_sorted_set(call, call.arg(1), loader, kStores[static_cast<size_t>(kOperation)]);
}

Status zintercard(Call& call) {
  const Request request = RK_TRY(parse_request(call, Operation::kIntersection, Output::kCount));
  const size_t limit = request.limit == 0 ? SIZE_MAX : request.limit;
  size_t count = 0;
  Cursor cursor = 0;
  do {
    cursor = request.inputs[0].scan(cursor, [&](std::string_view name) {
      const auto has_it = [name](const Input& other) { return other.score_of(name).has_value(); };
      if (count < limit && std::ranges::all_of(request.others(), has_it)) ++count;
    });
  } while (cursor != 0 && count < limit);
  return call.reply().value(count);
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
