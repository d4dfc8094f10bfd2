// Vector sets in RDB files, with their graphs, so that neither redkite nor Redis has to build one anew.
#pragma once

#include <memory>

#include "redkite/rdb/module.hpp"
#include "redkite/rdb/sliced_value.hpp"
#include "types/vector_set/vector_set.hpp"

namespace rk::vector_set {

inline constexpr rdb::ModuleId kModuleId{"vectorset", 0};

// The bits of a head's flags.
inline constexpr uint64_t kHasProjection = 1;
inline constexpr uint64_t kHasAttributes = 2;

void save_set(rdb::ModuleOutput& out, const VectorBox& set);
// Quick at any size. The set is frozen for as long as the result lives.
std::unique_ptr<rdb::SlicedValue> save_set_in_slices(VectorBox& set);
std::unique_ptr<VectorBox> load_set(rdb::ModuleInput& in);

}  // namespace rk::vector_set
