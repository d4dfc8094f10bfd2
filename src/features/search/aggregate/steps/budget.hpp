// The time and the memory that one command may spend on an aggregation.
#pragma once

#include <optional>

#include "features/search/time_limit.hpp"
#include "redkite/base/status.hpp"

namespace rk::search::aggregate {

class Budget {
 public:
  static constexpr size_t kMostBytes = size_t{512} << 20;

  Budget(const Clock& clock, int64_t timeout_ms);

  TimeLimit& time_limit() { return *time_limit_; }
  // Allows the same time once more, for making something of the rows that were found in time.
  void renew() { time_limit_.emplace(clock_, timeout_ms_); }

  // A step is some 10 to 100 ns of work, in which at most a few hundred bytes are allocated.
  Status spend(size_t steps) {
    steps_ += steps;
    return steps_ < TimeLimit::kStepsPerReading ? kOk : check();
  }
  static size_t steps_for(size_t bytes) { return 1 + bytes / 64; }

 private:
  Status check();

  const Clock& clock_;
  int64_t timeout_ms_;
  std::optional<TimeLimit> time_limit_;
  size_t bytes_at_start_;
  size_t steps_ = 0;
};

}  // namespace rk::search::aggregate
