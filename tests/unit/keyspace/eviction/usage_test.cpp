#include "redkite/keyspace/usage.hpp"

#include <gmock/gmock.h>

namespace rk {
namespace {

using Order = EvictionPolicy::Order;

class Usage : public ::testing::TestWithParam<Order> {
 protected:
  Usage() {
    pass(0);
    choose(GetParam());
  }
  ~Usage() override {
    for (Entry* entry : entries_) Entry::destroy(entry);
  }

  void choose(Order order) { meter_.configure({.policy = {.order = order}}); }
  void pass(int64_t ms) { meter_.follow_clock(now_ += ms); }
  Entry& insert() {
    Entry& entry = *entries_.emplace_back(Entry::make("k", 0));
    meter_.note_birth(entry, entries_.size(), 0, now_);
    return entry;
  }

  UsageMeter meter_;
  UnixMs now_ = 1'800'000'000'000;
  std::vector<Entry*> entries_;
};

TEST_P(Usage, KeepsItsOrderWhenTheClockStepsBack) {
  for (const int64_t step_ms : {0, 2000, -3'600'000, 2000}) {
    pass(step_ms);
    pass(1000);
    insert();
  }
  for (size_t i = 1; i < entries_.size(); ++i)
    EXPECT_GT(meter_.badness(*entries_[i - 1], now_), meter_.badness(*entries_[i], now_)) << i;
}

TEST_P(Usage, KnowsHowLongAnEntryHasBeenIdle) {
  Entry& entry = insert();
  pass(90'000);
  EXPECT_EQ(meter_.idle_ms(entry, now_), 90'000);

  meter_.note_read(entry, now_);
  meter_.note_change(entry, now_);
  pass(5000);
  EXPECT_EQ(meter_.idle_ms(entry, now_), 5000);
}

TEST_P(Usage, IdleTimesOutliveASwitchToAnyOtherPolicy) {
  for (const Order other : {Order::kNone, Order::kLru, Order::kLfu, Order::kLrm, Order::kAdaptive}) {
    choose(GetParam());
    const Entry& old = insert();
    pass(100'000);
    const Entry& recent = insert();

    choose(other);

    EXPECT_NEAR(meter_.idle_ms(old, now_), 100'000, 4000);
    EXPECT_NEAR(meter_.idle_ms(recent, now_), 0, 1024);
  }
}

INSTANTIATE_TEST_SUITE_P(Policies, Usage,
                         ::testing::Values(Order::kLru, Order::kLfu, Order::kLrm, Order::kAdaptive));

}  // namespace
}  // namespace rk
