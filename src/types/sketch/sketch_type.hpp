// The descriptor of a type that is stored as a Sketch. The type says once how it is saved, and that serves
// both for saving at once and for saving in slices.
#pragma once

#include "redkite/rdb/sliced_value.hpp"
#include "types/common/module_type.hpp"
#include "types/sketch/sketch.hpp"

namespace rk {

// Saves a run as a string. Runs must come in the order of their places.
using SaveRun = FunctionRef<void(Sketch::Run)>;

std::unique_ptr<rdb::SlicedValue> slice_sketch(rdb::ModuleId id, const Entry& entry,
                                               FunctionRef<void(rdb::ModuleOutput&, SaveRun)> save);

template <std::derived_from<Sketch> T>
class SketchType final : public ModuleType<T> {
 public:
  SketchType() : ModuleType<T>(T::kId) {}

  void save_items(rdb::ModuleOutput& out, const T& sketch) const override {
    sketch.save(out, [&](Sketch::Run run) { out.string(sketch.view().substr(run.at, run.size)); });
  }
  void load_items(rdb::ModuleInput& in, T& sketch) const override { sketch.load_from(in); }

  std::unique_ptr<rdb::SlicedValue> slice(rdb::Code /*code*/, const Entry& entry) const override {
    return slice_sketch(T::kId, entry, [&](rdb::ModuleOutput& out, SaveRun save_run) {
      View<T>(&entry)->save(out, save_run);
    });
  }
};

// The next number of a file, which must fit a T.
template <std::unsigned_integral T>
T load_number(rdb::ModuleInput& in) {
  const uint64_t number = in.number();
  rdb::require(number <= std::numeric_limits<T>::max(), "a sketch has a number that is out of range");
  return static_cast<T>(number);
}

}  // namespace rk
