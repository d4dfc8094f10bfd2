// Redis can keep an array of numbers as narrow floats, and prints each with the fewest digits that tell it
// from its neighbours. Here such a number is simply stored as the double that those digits stand for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "redkite/base/status.hpp"
#include "types/json/value.hpp"

namespace rk::json {

struct Precision {
  std::string_view name;  // In errors.
  int significant_bits;
  int highest_exponent;
};
inline constexpr Precision kBFloat16{"BF16", 8, 127};
inline constexpr Precision kFloat16{"F16", 11, 15};
inline constexpr Precision kFloat32{"F32", 24, 127};
inline constexpr Precision kFloat64{"F64", 53, 1023};

// Nothing if the number is too large, or is none.
std::optional<double> narrowed(double number, const Precision& precision);
// The packed form of a value in which each array of nothing but numbers has been narrowed.
Result<std::string> with_narrowed_arrays(Value value, const Precision& precision);

}  // namespace rk::json
