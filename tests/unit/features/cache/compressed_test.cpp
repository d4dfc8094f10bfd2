// The cache's commands and settings, on values that have been compressed.

#include "unit/features/compression/support.hpp"

namespace rk::test {
namespace {

class ColdCache : public CompressionTest {
 protected:
  ColdCache() {
    write_records(0, 200);
    let_all_go_cold();
    EXPECT_TRUE(is_compressed("user:1"));
  }
};

TEST_F(ColdCache, TtlJitterShortensANewTtl) {
  run("CONFIG SET ttl-jitter 'user: 50'");

  EXPECT_EQ(run("PEXPIRE user:1 1000000000000"), "1");

  EXPECT_LT(std::stoll(run("PTTL user:1")), 1'000'000'000'000);
  EXPECT_TRUE(is_compressed("user:1"));
}

TEST_F(ColdCache, OnlyRepeatedHitsExpandAValue) {
  run("CONFIG RESETSTAT");
  EXPECT_THAT(run("CACHE.GET user:1 1000"), HasSubstr("hit"));
  EXPECT_TRUE(is_compressed("user:1"));
  EXPECT_EQ(figure("keyspace_hits"), 1);

  for (int i = 0; i < 10; ++i) run("CACHE.GET user:1 1000");
  EXPECT_FALSE(is_compressed("user:1"));
}

TEST_F(ColdCache, WakingAWaiterLeavesNoCopyBehind) {
  Client& waiter = connect();
  waiter.run("SELECT 1");
  ASSERT_EQ(waiter.run("BLPOP user:1 0"), kBlocked);
  const size_t bytes_before = memory::entries.live_bytes();

  // Each swap wakes the waiter, and every other one shows it a compressed string.
  for (int i = 0; i < 10; ++i) run("SWAPDB 0 1");

  EXPECT_EQ(memory::entries.live_bytes(), bytes_before);
}

TEST_F(ColdCache, WatchingManyKeysKeepsNoCopies) {
  std::vector<std::string> watch = {"WATCH"};
  for (size_t i = 0; i < 200; ++i) watch.push_back(key(i));
  run_words(watch);
  const size_t bytes_before = memory::entries.live_bytes();
  size_t bytes_inside = 0;
  run("MULTI");
  run("PING");
  const Subscription<&Hooks::before_run> on_run(engine.hooks.before_run,
                                                [&](Call&) { bytes_inside = memory::entries.live_bytes(); });

  run("EXEC");

  EXPECT_EQ(bytes_inside, bytes_before);
}

}  // namespace
}  // namespace rk::test
