// How long a query may hold up the server.
#pragma once

#include <algorithm>

#include "redkite/base/status.hpp"
#include "redkite/base/time.hpp"

namespace rk::search {

// Whether a client gets this is up to `search-on-timeout`.
inline constexpr Error kOutOfTime{"SEARCH_TIMEOUT Timeout limit was reached"};

class TimeLimit {
 public:
  // A timeout of zero means none.
  TimeLimit(const Clock& clock, int64_t timeout_ms)
      : clock_(clock),
        end_ns_(timeout_ms == 0 ? INT64_MAX
                                : clock.steady_ns() + std::min(timeout_ms, kLongestMs) * 1'000'000) {}

  // For inner loops: it reads the clock only once in so many steps of about 10 to 100 ns each.
  bool is_over(size_t steps = 1) {
    steps_ += steps;
    if (steps_ >= kStepsPerReading) {
      steps_ = 0;
      was_exceeded_ = clock_.steady_ns() > end_ns_;
    }
    return was_exceeded_;
  }
  // Whether `is_over` has said yes, so that some work was left undone.
  bool was_exceeded() const { return was_exceeded_; }

  static constexpr size_t kStepsPerReading = 1024;

 private:
  static constexpr int64_t kLongestMs = int64_t{1} << 40;

  const Clock& clock_;
  int64_t end_ns_;
  size_t steps_ = 0;
  bool was_exceeded_ = false;
};

}  // namespace rk::search
