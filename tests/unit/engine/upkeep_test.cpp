#include "redkite/engine/upkeep.hpp"

#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using Priority = Chore::Priority;

class UpkeepTest : public Conversation {
 protected:
  UpkeepTest() { advance(1); }  // Past the first tick.

  // The fixture's own records would count as used memory.
  void forget_records() {
    events();
    replicated();
  }
  void fill(int count) {
    for (int i = 0; i < count; ++i) {
      run(fmt::format("SET key:{} {}", i, i));
      forget_records();
    }
  }
  void limit_memory(std::string_view policy) {
    limit = memory::data_bytes() + 20'000;
    ASSERT_EQ(run(fmt::format("CONFIG SET maxmemory-policy {} maxmemory {}", policy, limit)), "+OK");
  }
  uint64_t evicted() const { return engine.keyspace.stats.evicted_keys; }

  size_t limit = 0;
};

TEST_F(UpkeepTest, AChoreRunsInSlicesUntilItIsDone) {
  int left = 100;
  Chore chore(engine.upkeep().chores(), Priority::kBackground, [&] { return --left > 0; });
  clock.ns_per_reading = Chores::kSliceNs / 10;

  chore.wake();
  end_turn();
  EXPECT_EQ(left, 90);

  for (int turn = 0; turn < 20; ++turn) end_turn();
  EXPECT_EQ(left, 0);
}

TEST_F(UpkeepTest, ASliceStaysShortAfterALongCommand) {
  int steps = 0;
  Chore chore(engine.upkeep().chores(), Priority::kUrgent, [&] { return ++steps > 0; });
  clock.ns_per_reading = Chores::kLongestSliceNs / 100;
  chore.wake();
  end_turn();

  steps = 0;
  clock.elapsed_ns += 50'000'000;
  end_turn();

  EXPECT_EQ(steps, 100);
}

TEST_F(UpkeepTest, UrgentChoresGoFirstAndTicksWakeAll) {
  std::string order;
  const auto twice = [&](char name) {
    order += name;
    return std::ranges::count(order, name) < 2;
  };
  const Chore background(engine.upkeep().chores(), Priority::kBackground, [&] { return twice('b'); });
  const Chore urgent(engine.upkeep().chores(), Priority::kUrgent, [&] { return twice('u'); });

  advance(100);

  EXPECT_EQ(order, "uubb");
}

TEST_F(UpkeepTest, ReclaimersComeBeforeEvictionAndOom) {
  for (const char* policy : {"noeviction", "allkeys-lru"}) {
    std::vector<std::string> spare(10, std::string(100'000, 's'));
    const Reclaimer reclaimer(engine.upkeep().memory_limit(), [&] {
      if (spare.empty()) return false;
      spare.pop_back();
      return true;
    });
    fill(100);
    limit_memory(policy);

    run(fmt::format("SETRANGE {} 500000 x", policy));

    EXPECT_EQ(run("SET k v"), "+OK");
    EXPECT_EQ(evicted(), 0);
    EXPECT_THAT(spare, ::testing::SizeIs(::testing::AllOf(::testing::Ge(3), ::testing::Le(5))));
    run("CONFIG SET maxmemory 0");
  }
}

TEST_F(UpkeepTest, HugeWritesIntoAFullCacheStallNobodyAndStayBounded) {
  constexpr size_t kHugeBytes = 200'000;
  fill(40'000);
  limit_memory("allkeys-lru");
  clock.ns_per_reading = 100'000;
  Client& writer = connect();
  Client& reader = connect();

  int held_turns = 0;
  for (int i = 0; i < 4; ++i) {
    std::string reply = writer.run(fmt::format("SETRANGE huge:{} {} x", i, kHugeBytes));
    for (; reply == kBlocked; reply = writer.next_reply()) {
      const uint64_t before = evicted();
      ASSERT_EQ(reader.run("PING"), "+PONG");
      ASSERT_LT(evicted() - before, 300);
      ASSERT_LT(++held_turns, 10'000);
      forget_records();
    }
    ASSERT_EQ(reply, std::to_string(kHugeBytes + 1));
    ASSERT_LT(memory::data_bytes(), limit + limit / 32 + 3 * kHugeBytes);
  }
  EXPECT_GT(held_turns, 0);
}

TEST_F(UpkeepTest, SmallWritesGoOnWhileEvictionCatchesUp) {
  fill(40'000);
  advance(2000);  // Among keys of one age, the huge one could be the first to go.
  limit_memory("allkeys-lru");
  clock.ns_per_reading = 100'000;

  run("SETRANGE huge 500000 x");

  for (int i = 0; i < 10; ++i) {
    forget_records();
    ASSERT_EQ(run(fmt::format("SET small:{} v", i)), "+OK");
  }
  EXPECT_LT(evicted(), 3000);
  EXPECT_TRUE(engine.upkeep().memory_limit().may_be_exceeded());
  EXPECT_EQ(run("EXISTS huge"), "1");
}

TEST_F(UpkeepTest, AHugeWriteDoesNotPayForAllTheGarbage) {
  fill(20'000);
  clock.ns_per_reading = Chores::kLongestSliceNs;
  const size_t before = memory::entries.live_bytes();

  run("FLUSHALL ASYNC");
  ASSERT_EQ(run("SETRANGE huge 40000000 x"), "40000001");

  EXPECT_GT(memory::entries.live_bytes(), before * 3 / 4);
  EXPECT_EQ(run("BITCOUNT huge"), "4");
}

}  // namespace
}  // namespace rk::test
