#include "redkite/engine/scheduler.hpp"

#include <algorithm>

#include "redkite/base/check.hpp"

namespace rk {

void Scheduler::run_due(int64_t steady_ns) {
  RK_CHECK(round_ % 2 == 0);
  ++round_;
  while (next_due_ns() <= steady_ns && queue_.begin()->second->started_in_round_ != round_) {
    Timer& timer = *queue_.begin()->second;
    timer.cancel();
    timer.action_();
  }
  ++round_;
}

void Timer::start(int64_t delay_ms) {
  constexpr int64_t kCenturyMs = int64_t{100} * 365 * 24 * 3600 * 1000;
  cancel();
  const int64_t due_ns =
      scheduler_.clock_.steady_ns() + std::clamp<int64_t>(delay_ms, 0, kCenturyMs) * 1'000'000;
  place_ = scheduler_.queue_.emplace(due_ns, this);
  started_in_round_ = scheduler_.round_;
}

void Timer::cancel() {
  if (place_) scheduler_.queue_.erase(*place_);
  place_.reset();
}

}  // namespace rk
