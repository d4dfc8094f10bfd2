#include "redkite/engine/rate.hpp"

namespace rk {

Rate::Rate(Engine& engine, const uint64_t& counter)
    : on_tick_(engine.hooks.tick,
               [this, &engine, &counter] {
                 samples_[taken_++ % samples_.size()] = {engine.clock.steady_ns(), counter};
               }),
      on_reset_(engine.hooks.reset_stats, [this] { taken_ = 0; }) {}

double Rate::per_second() const {
  if (taken_ < 2) return 0;
  const Sample& first = samples_[taken_ < samples_.size() ? 0 : taken_ % samples_.size()];
  const Sample& last = samples_[(taken_ - 1) % samples_.size()];
  return static_cast<double>(last.count - first.count) * 1e9 / static_cast<double>(last.at_ns - first.at_ns);
}

}  // namespace rk
