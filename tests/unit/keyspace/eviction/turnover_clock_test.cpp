#include "keyspace/eviction/turnover_clock.hpp"

#include <random>

#include <gmock/gmock.h>

namespace rk {
namespace {

TEST(TurnoverClock, WithoutTurnoverATickIsASecond) {
  const TurnoverClock clock(1000, 50);
  EXPECT_EQ(clock.tick_now(1010), 60);
  EXPECT_EQ(clock.second_at(60), 1010);
  EXPECT_EQ(clock.tick_at(900), -50);
}

TEST(TurnoverClock, AllTheTicksOfABurstFallInItsSecond) {
  TurnoverClock clock(1000, 0);
  for (int i = 0; i < 500; ++i) clock.add_tick(1010);

  EXPECT_EQ(clock.tick_now(1010), 510);
  EXPECT_EQ(clock.second_at(9), 1009);
  EXPECT_EQ(clock.second_at(10), 1010);
  EXPECT_EQ(clock.second_at(510), 1010);
  EXPECT_EQ(clock.second_at(511), 1011);
}

TEST(TurnoverClock, OldTicksAreStillDatedToWithinAFifthOfTheirAge) {
  constexpr int64_t kSeconds = 10'000;
  std::mt19937 random(1);
  TurnoverClock clock(0, 0);
  std::vector<int64_t> ticks;
  for (int64_t second = 0; second < kSeconds; ++second) {
    const bool rush = second / 300 % 2 == 0;
    for (unsigned i = random() % (rush ? 50 : 2); i > 0; --i) clock.add_tick(second);
    ticks.push_back(clock.tick_now(second));
  }

  for (int64_t second = 0; second < kSeconds; ++second) {
    const int64_t allowed = 1 + (kSeconds - second) / 5;
    ASSERT_NEAR(clock.second_at(ticks[second]), second, allowed);
    ASSERT_NEAR(clock.second_at(clock.tick_at(second)), second, 1);
  }
}

}  // namespace
}  // namespace rk
