// Bounds the work that watching may take, however busy the server is. It is a token bucket, whose owner looks
// at half as much whenever it runs dry, and at more again when there is plenty to spare.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace rk::insight {

class Allowance {
 public:
  Allowance(int64_t per_second, int64_t burst) : per_second_(per_second), burst_(burst), left_(burst) {}

  // False if it has run dry. It then grants enough to reach the next tick at the allowed pace.
  [[nodiscard]] bool spend(int64_t tokens = 1) {
    spent_ += tokens;
    left_ -= tokens;
    if (left_ >= 0) return true;
    left_ = per_second_ / 8;
    return false;
  }
  void refill(int64_t elapsed_ms) { left_ = std::min(burst_, left_ + per_second_ * elapsed_ms / 1000); }
  void cut_to(int64_t tokens) { left_ = std::min(left_, tokens); }

  // Call once a second. Gives how often that second's work could have doubled, and still left half unspent.
  unsigned take_spare_doublings() {
    const auto times = static_cast<uint64_t>(per_second_ / 4 / (std::exchange(spent_, 0) + 1));
    return static_cast<unsigned>(std::bit_width(times));
  }

 private:
  int64_t per_second_;
  int64_t burst_;
  int64_t left_;
  int64_t spent_ = 0;
};

}  // namespace rk::insight
