// Learns, for one class of keys, how many hits to expect for each tick that a key of a given age is kept.
//
// A key waits from one use to the next. A wait ends in a hit, or is cut short when we lose sight of the key.
// Both are counted by age, in bins that widen with it. Of the waits that reach a bin, the share that end in a
// hit there is that bin's chance of a hit. A key of some age can be kept until any later age, for
//
//     expected hits / expected ticks kept
//
// and its density is the best of these. It rises with age when keys come back at fixed intervals, as in a
// loop.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "redkite/base/check.hpp"

namespace rk {

// Two bins for each doubling. They start at 0, 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on.
constexpr int age_bin(uint32_t age) {
  if (age < 4) return static_cast<int>(age);
  const int shift = static_cast<int>(std::bit_width(age)) - 2;
  return 2 * shift + static_cast<int>(age >> shift);
}

class HitDensity {
 public:
  static constexpr uint32_t kOldestAge = (1 << 24) - 1;

  HitDensity() { update(); }

  void count_hit(uint32_t age) { ++bin_at(age).hits; }
  void count_loss(uint32_t age) { ++bin_at(age).losses; }
  // Works the densities out afresh, and lets the counts fade a little. It takes a few microseconds.
  void update();

  // Above zero.
  float at(uint32_t age) const { return densities_[age_bin(age)]; }

 private:
  static constexpr int kBins = age_bin(kOldestAge) + 1;

  struct Bin {
    float hits = 0;
    float losses = 0;
  };

  Bin& bin_at(uint32_t age) {
    RK_DCHECK(age <= kOldestAge);
    return bins_[age_bin(age)];
  }

  std::array<Bin, kBins> bins_;
  std::array<float, kBins> densities_;
};

}  // namespace rk
