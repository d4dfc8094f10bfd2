#include "keyspace/eviction/ghosts.hpp"

#include <gmock/gmock.h>

namespace rk {
namespace {

TEST(Ghosts, AGhostIsTakenOnceOrPushedOut) {
  Ghosts ghosts;
  EXPECT_EQ(ghosts.remember(0x1234, 7), 7U) << "it has no slots yet";
  ghosts.resize_toward(1);

  EXPECT_EQ(ghosts.remember(0x1234, 7), std::nullopt);
  EXPECT_EQ(ghosts.take(0x1235), std::nullopt);
  EXPECT_EQ(ghosts.remember(0x1235, 8), 7U);
  EXPECT_EQ(ghosts.take(0x1235), 8U);
  EXPECT_EQ(ghosts.take(0x1235), std::nullopt);
}

TEST(Ghosts, EverySlotIsUsedAtEverySize) {
  Ghosts ghosts;
  for (int step = 0; step < 7; ++step) {
    ghosts.resize_toward(1'000'000);
    for (uint64_t position = 0; position < 4096; ++position) ghosts.remember(position << 8, 1);
    size_t found = 0;
    for (uint64_t position = 0; position < 4096; ++position) found += ghosts.take(position << 8).has_value();
    EXPECT_EQ(found, ghosts.slot_count());
  }
  for (int step = 0; step < 7; ++step) ghosts.resize_toward(0);
  EXPECT_EQ(ghosts.slot_count(), 512U);
}

}  // namespace
}  // namespace rk
