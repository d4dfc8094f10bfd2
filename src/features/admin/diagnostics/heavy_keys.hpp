// Finds the heaviest keys of an endless stream in bounded memory, by lossy counting. A weight that it reports
// is what it has seen since it last took the key in, so it may be too low but never too high.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "redkite/base/hash.hpp"

namespace rk {

class HeavyKeys {
 public:
  static constexpr size_t kCapacity = 2048;

  void add(std::string_view key, uint64_t weight);
  // Heaviest first. The views die at the next add.
  std::vector<std::pair<std::string_view, uint64_t>> top(size_t count) const;

 private:
  struct Tally {
    uint64_t at_most() const { return seen + maybe_missed; }

    uint64_t seen;
    uint64_t maybe_missed;
  };

  void drop_lighter_half();

  StringMap<Tally> tallies_;
  uint64_t heaviest_dropped_ = 0;
};

}  // namespace rk
