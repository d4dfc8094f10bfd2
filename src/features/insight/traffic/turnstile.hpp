// Chooses which sightings of one kind are counted: all of them while they are few, and otherwise one in a
// power of two, at random intervals so that no pattern in the traffic can hide between them.
#pragma once

#include "features/insight/allowance.hpp"
#include "redkite/base/random.hpp"

namespace rk::insight {

class Turnstile {
 public:
  Turnstile(int64_t& countdown, int64_t per_second) : countdown_(countdown), allowance_(per_second, kBurst) {
    restart();
  }

  // How many sightings the present one stands for. Zero if it is not its turn.
  uint64_t take_weight() {
    if (countdown_ != 0) return 0;
    const uint64_t weight = uint64_t{1} << shift_;
    if (!allowance_.spend() && shift_ < kMostShift) ++shift_;
    restart();
    return weight;
  }

  void refill(int64_t elapsed_ms) { allowance_.refill(elapsed_ms); }
  void end_second() {
    const unsigned spare = std::min(shift_, allowance_.take_spare_doublings());
    shift_ -= spare;
    if (spare > 0) restart();
  }

 private:
  static constexpr int64_t kBurst = 20'000;
  static constexpr unsigned kMostShift = 12;

  void restart() { countdown_ = shift_ == 0 ? 1 : 1 + random_below((uint64_t{2} << shift_) - 1); }

  int64_t& countdown_;
  Allowance allowance_;
  unsigned shift_ = 0;
};

}  // namespace rk::insight
