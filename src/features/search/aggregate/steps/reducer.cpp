#include "features/search/aggregate/steps/reducer.hpp"

#include <algorithm>
#include <cmath>

#include "features/search/aggregate/steps/row_set.hpp"
#include "redkite/base/random.hpp"

namespace rk::search::aggregate {
namespace {

constexpr Error kCountTakesNothing{"SEARCH_ATTR_BAD Count accepts 0 values only"};
constexpr Error kBadQuantile{"SEARCH_PARSE_ARGS Percentage must be between 0.0 and 1.0"};
constexpr Error kBadResolution{"SEARCH_PARSE_ARGS Invalid resolution"};
constexpr Error kSampleTooLarge{"SEARCH_PARSE_ARGS Sample size too large"};

class Count : public ReducerOf<double> {
  void add(size_t group, Row /*row*/, Arena& /*arena*/) override { ++states_[group]; }
  Value finish(size_t group, Arena& /*arena*/) override { return Value::of(states_[group]); }
};

// It passes over values that are no numbers.
template <class State>
class OfNumbers : public Reducer {
 public:
  explicit OfNumbers(Slot slot, State first = {}) : slot_(slot), first_(std::move(first)) {}

 private:
  void add_group() override { states_.push_back(first_); }
  void add(size_t group, Row row, Arena& /*arena*/) override {
    if (row[slot_].is_number()) return states_[group].add(row[slot_].number());
    if (const auto number = to_number(row[slot_])) states_[group].add(*number);
  }
  Value finish(size_t group, Arena& /*arena*/) override { return Value::of(states_[group].result()); }

  Slot slot_;
  State first_;
  std::vector<State> states_;
};

struct Sum {
  void add(double number) {
    total += number;
    ++count;
  }
  double result() const { return count == 0 ? NAN : total; }

  double total = 0;
  double count = 0;
};

struct Average : Sum {
  double result() const { return total / count; }
};

struct Minimum {
  void add(double number) { least = std::min(number, least); }
  double result() const { return least; }

  double least = INFINITY;
};

struct Maximum {
  void add(double number) { most = std::max(number, most); }
  double result() const { return most; }

  double most = -INFINITY;
};

// Of a sample, by Welford's method.
struct Deviation {
  void add(double number) {
    const double from_old_mean = number - mean;
    mean += from_old_mean / ++count;
    squares += from_old_mean * (number - mean);
  }
  double result() const { return count > 1 ? std::sqrt(squares / (count - 1)) : 0; }

  double count = 0;
  double mean = 0;
  double squares = 0;
};

// The least value that this share of the values does not exceed.
struct Quantile {
  void add(double number) {
    if (!std::isnan(number)) numbers.push_back(number);
  }
  double result() {
    if (numbers.empty()) return NAN;
    const double rank = std::max(std::ceil(share * static_cast<double>(numbers.size())), 1.0);
    const auto wanted = numbers.begin() + static_cast<ptrdiff_t>(rank) - 1;
    std::nth_element(numbers.begin(), wanted, numbers.end());
    return *wanted;
  }

  double share;
  std::vector<double> numbers;
};

// Tells which values are new to their groups.
class DistinctValues {
 public:
  // The lasting copy of a new value; otherwise a missing one.
  Value add(size_t group, Value value, Arena& arena) {
    if (value.is_missing()) return {};
    const Value pair[] = {Value::of(static_cast<double>(group)), value};
    const size_t next = pairs_.size();
    return pairs_.add(pair, arena) == next ? pairs_.row(next)[1] : Value();
  }

 private:
  RowSet pairs_{2};
};

class CountDistinct : public ReducerOf<double> {
 public:
  explicit CountDistinct(Slot slot) : slot_(slot) {}

 private:
  void add(size_t group, Row row, Arena& arena) override {
    if (!seen_.add(group, row[slot_], arena).is_missing()) ++states_[group];
  }
  Value finish(size_t group, Arena& /*arena*/) override { return Value::of(states_[group]); }

  Slot slot_;
  DistinctValues seen_;
};

class ToList : public ReducerOf<std::vector<Value>> {
 public:
  explicit ToList(Slot slot) : slot_(slot) {}

 private:
  void add(size_t group, Row row, Arena& arena) override {
    const Value kept = seen_.add(group, row[slot_], arena);
    if (!kept.is_missing()) states_[group].push_back(kept);
  }
  Value finish(size_t group, Arena& arena) override {
    return Value::of_copied(Value::Kind::kArray, states_[group], arena);
  }

  Slot slot_;
  DistinctValues seen_;
};

struct Reservoir {
  std::vector<Value> sample;
  size_t seen = 0;
};

class RandomSample : public ReducerOf<Reservoir> {
 public:
  RandomSample(Slot slot, size_t size) : slot_(slot), size_(size) {}

 private:
  void add(size_t group, Row row, Arena& arena) override {
    if (row[slot_].is_missing()) return;
    auto& [sample, seen] = states_[group];
    if (++seen <= size_) {
      sample.push_back(row[slot_].kept_in(arena));
    } else if (const size_t place = random_below(seen); place < size_) {
      sample[place] = row[slot_].kept_in(arena);
    }
  }
  Value finish(size_t group, Arena& arena) override {
    return Value::of_copied(Value::Kind::kArray, states_[group].sample, arena);
  }

  Slot slot_;
  size_t size_;
};

struct Leader {
  Value value;  // Missing until the group has a row.
  Value key;
};

// A row whose key is missing or null comes first only if all are like that.
class FirstValue : public ReducerOf<Leader> {
 public:
  FirstValue(Slot slot, std::optional<Slot> key_slot, int direction)
      : slot_(slot), key_slot_(key_slot), direction_(direction) {}

 private:
  void add(size_t group, Row row, Arena& arena) override {
    Leader& leader = states_[group];
    const Value key = key_slot_ ? row[*key_slot_] : Value();
    const bool overtakes = !key.is_missing_or_null() &&
                           (leader.key.is_missing_or_null() || order(key, leader.key) * direction_ < 0);
    if (!leader.value.is_missing() && !overtakes) return;
    leader = {row[slot_].is_missing() ? Value::null() : row[slot_].kept_in(arena), key.kept_in(arena)};
  }
  Value finish(size_t group, Arena& /*arena*/) override { return states_[group].value; }

  Slot slot_;
  std::optional<Slot> key_slot_;
  int direction_;
};

MadeReducer make_count(ReducerRequest& request) {
  if (request.args.more()) return kCountTakesNothing;
  return std::make_unique<Count>();
}

template <class T>
MadeReducer make_for_property(ReducerRequest& request) {
  return std::make_unique<T>(RK_TRY(request.take_property()));
}

Status refuse_the_rest(const ReducerRequest& request, size_t word_count) {
  if (!request.args.more()) return kOk;
  return unknown_argument(request.args.rest()[0], word_count - request.args.remaining(), request.name);
}

// QUANTILE property share [resolution]. The answer is exact, whatever the resolution.
MadeReducer make_quantile(ReducerRequest& request) {
  const size_t word_count = request.args.remaining();
  const Slot slot = RK_TRY(request.take_property());
  const double share = RK_TRY(take_double_for(request.name, request.args));
  if (share < 0 || share > 1) return kBadQuantile;
  if (request.args.more()) {
    const size_t resolution = RK_TRY(take_integer_for("<resolution>", request.args));
    if (resolution < 1 || resolution > 1000) return kBadResolution;
  }
  RK_TRY(refuse_the_rest(request, word_count));
  return std::make_unique<OfNumbers<Quantile>>(slot, Quantile{share});
}

MadeReducer make_random_sample(ReducerRequest& request) {
  const Slot slot = RK_TRY(request.take_property());
  const size_t size = RK_TRY(take_integer_for("<sample size>", request.args));
  if (size > 1000) return kSampleTooLarge;
  return std::make_unique<RandomSample>(slot, size);
}

// FIRST_VALUE property [BY property [ASC | DESC]]
MadeReducer make_first_value(ReducerRequest& request) {
  const size_t word_count = request.args.remaining();
  const Slot slot = RK_TRY(request.take_property());
  std::optional<Slot> key_slot;
  int direction = 1;
  if (request.args.take("BY")) {
    key_slot = RK_TRY(request.take_property());
    if (!request.args.take("ASC") && request.args.take("DESC")) direction = -1;
  }
  RK_TRY(refuse_the_rest(request, word_count));
  return std::make_unique<FirstValue>(slot, key_slot, direction);
}

constexpr std::pair<std::string_view, MadeReducer (*)(ReducerRequest&)> kReducers[] = {
    {"COUNT", make_count},
    {"SUM", make_for_property<OfNumbers<Sum>>},
    {"AVG", make_for_property<OfNumbers<Average>>},
    {"MIN", make_for_property<OfNumbers<Minimum>>},
    {"MAX", make_for_property<OfNumbers<Maximum>>},
    {"STDDEV", make_for_property<OfNumbers<Deviation>>},
    {"QUANTILE", make_quantile},
    {"COUNT_DISTINCT", make_for_property<CountDistinct>},
    {"COUNT_DISTINCTISH", make_for_property<CountDistinct>},
    {"TOLIST", make_for_property<ToList>},
    {"RANDOM_SAMPLE", make_random_sample},
    {"FIRST_VALUE", make_first_value},
    {"COLLECT", make_collect},
};

}  // namespace

Result<Slot> ReducerRequest::take_property() {
  if (!args.more()) return fail("SEARCH_PARSE_ARGS Missing arguments for {}", name);
  return find_slot(without_at(args.next()));
}

MadeReducer make_reducer(ReducerRequest request) {
  for (const auto& [name, make] : kReducers) {
    if (equals_ignoring_case(name, request.name)) return make(request);
  }
  return fail("SEARCH_REDUCER_NOT_FOUND No such reducer: {}", request.name);
}

}  // namespace rk::search::aggregate
