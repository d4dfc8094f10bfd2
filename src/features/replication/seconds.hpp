#pragma once

#include "redkite/base/time.hpp"

namespace rk {

// Whole seconds since a reading of the steady clock.
inline int64_t seconds_since(const Clock& clock, int64_t steady_ns) {
  return (clock.steady_ns() - steady_ns) / 1'000'000'000;
}

}  // namespace rk
