#include "features/search/aggregate/steps/budget.hpp"

#include "redkite/base/memory/memory.hpp"

namespace rk::search::aggregate {

Budget::Budget(const Clock& clock, int64_t timeout_ms)
    : clock_(clock), timeout_ms_(timeout_ms), bytes_at_start_(memory::data_bytes()) {
  renew();
}

Status Budget::check() {
  if (memory::data_bytes() > bytes_at_start_ + kMostBytes) {
    return fail("SEARCH_LIMIT_OVER An aggregation may use at most {} MB of memory", kMostBytes >> 20);
  }
  const size_t steps = std::exchange(steps_, 0);
  if (time_limit_->is_over(steps)) return kOutOfTime;
  return kOk;
}

}  // namespace rk::search::aggregate
