#include "features/cluster/state/slot_set.hpp"

#include <gtest/gtest.h>

namespace rk::cluster {
namespace {

TEST(SlotSet, RangesMayStartAndEndAnywhereInAByte) {
  for (const int base : {0, kHashSlotCount - 24}) {
    for (int first = base; first < base + 24; ++first) {
      SlotSet slots;
      slots.add(100);
      for (int last = first; last < base + 24; ++last) {
        slots.add(last);
        std::vector<SlotRange> expected = {{first, last}, {100, 100}};
        if (base > 0) std::swap(expected[0], expected[1]);
        ASSERT_EQ(slots.ranges(), expected);
      }
    }
  }
}

}  // namespace
}  // namespace rk::cluster
