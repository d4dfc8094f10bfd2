// How fast a counter has risen over the last few ticks, for INFO's `instantaneous_` figures.
#pragma once

#include <array>
#include <cstdint>

#include "redkite/engine/engine.hpp"

namespace rk {

class Rate {
 public:
  // `counter` must outlive this, and fall only at CONFIG RESETSTAT.
  Rate(Engine& engine, const uint64_t& counter);

  double per_second() const;

 private:
  struct Sample {
    int64_t at_ns;
    uint64_t count;
  };

  std::array<Sample, 16> samples_{};  // A ring.
  size_t taken_ = 0;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Hooks::reset_stats> on_reset_;
};

}  // namespace rk
