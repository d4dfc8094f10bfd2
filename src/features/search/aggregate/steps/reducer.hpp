// The functions of REDUCE. One object keeps the state of all groups, which are known by their numbers.
#pragma once

#include <memory>

#include "features/search/aggregate/steps/layout.hpp"
#include "features/search/aggregate/words.hpp"
#include "redkite/base/function_ref.hpp"

namespace rk::search::aggregate {

// What it keeps, and what it gives, lies in the arena, which is the same in each call.
class Reducer {
 public:
  virtual ~Reducer() = default;

  virtual void add_group() = 0;
  virtual void add(size_t group, Row row, Arena& arena) = 0;
  virtual Value finish(size_t group, Arena& arena) = 0;
};

template <class State>
class ReducerOf : public Reducer {
 public:
  void add_group() final { states_.emplace_back(); }

 protected:
  std::vector<State> states_;
};

// What a reducer is made from.
struct ReducerRequest {
  // Takes the name of a property, with or without its @.
  Result<Slot> take_property();

  std::string_view name;
  Args args;
  FunctionRef<Result<Slot>(std::string_view name)> find_slot;
  FunctionRef<const Layout&()> use_all_slots;
};

using MadeReducer = Result<std::unique_ptr<Reducer>>;

MadeReducer make_reducer(ReducerRequest request);
MadeReducer make_collect(ReducerRequest& request);

}  // namespace rk::search::aggregate
