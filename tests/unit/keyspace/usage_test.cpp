#include "redkite/keyspace/usage.hpp"

#include <gmock/gmock.h>

namespace rk {
namespace {

class Usage : public ::testing::TestWithParam<EvictionPolicy::Order> {};

TEST_P(Usage, KeepsItsOrderWhenTheClockStepsBack) {
  UsageMeter meter;
  meter.policy.order = GetParam();
  UnixMs now = 1'800'000'000'000;
  std::vector<Entry*> entries;
  for (const int64_t step_ms : {0, 2000, -3'600'000, 2000}) {
    meter.follow_clock(now += step_ms);
    meter.follow_clock(now += 1000);
    meter.note_birth(*entries.emplace_back(Entry::make("k", 0)), now);
  }
  for (size_t i = 1; i < entries.size(); ++i)
    EXPECT_GT(meter.badness(*entries[i - 1], now), meter.badness(*entries[i], now)) << i;
  for (Entry* entry : entries) Entry::destroy(entry);
}

INSTANTIATE_TEST_SUITE_P(Policies, Usage,
                         ::testing::Values(EvictionPolicy::Order::kLru, EvictionPolicy::Order::kLfu));

}  // namespace
}  // namespace rk
