#include "conversation/conversation.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::test {
namespace {

class Eviction : public Conversation {
 protected:
  // The fixture's own records would count as used memory.
  void fill(std::string_view prefix, int count, std::string_view options = "") {
    for (int i = 0; i < count; ++i) {
      ASSERT_EQ(run(fmt::format("SET {}{} {} {}", prefix, i, std::string(200, 'v'), options)), "+OK");
      events();
      replicated();
    }
    clock.elapsed_ns += 2'000'000'000;
  }

  void limit_memory(std::string_view policy) {
    ASSERT_EQ(run(fmt::format("CONFIG SET maxmemory-policy {} maxmemory {}", policy,
                              memory::data_bytes() + 10'000)),
              "+OK");
  }

  int surviving(std::string_view prefix, int count) {
    int found = 0;
    for (int i = 0; i < count; ++i) found += run(fmt::format("EXISTS {}{}", prefix, i)) == "1";
    return found;
  }

  void read(std::string_view prefix, int count) {
    for (int i = 0; i < count; ++i) run(fmt::format("GET {}{}", prefix, i));
  }
};

TEST_F(Eviction, KeysThatALoadLeftJustOverTheLimitStayUntilAWriteNeedsRoom) {
  fill("old", 2000);
  limit_memory("allkeys-lru");
  engine.upkeep().suspend();
  fill("loaded", 100);
  engine.upkeep().resume();

  advance(1000);
  EXPECT_EQ(run("DBSIZE"), "2100");
  EXPECT_GT(memory::data_bytes(), *config->maxmemory);

  fill("new", 1);
  EXPECT_LT(memory::data_bytes(), *config->maxmemory + 1000);
}

TEST_F(Eviction, ALoadThatIsFarTooLargeIsCutDownAtOnce) {
  fill("old", 2000);
  limit_memory("allkeys-lru");
  engine.upkeep().suspend();
  fill("loaded", 2000);
  engine.upkeep().resume();

  advance(1000);
  EXPECT_LT(memory::data_bytes(), *config->maxmemory * 1.07);
}

class EvictionOrder : public Eviction, public ::testing::WithParamInterface<std::pair<const char*, bool>> {};

TEST_P(EvictionOrder, ReadingAKeyProtectsItUnlessThePolicyCountsOnlyWrites) {
  const auto [policy, reads_count] = GetParam();
  run(fmt::format("CONFIG SET maxmemory-policy {}", policy));
  fill("read", 1000, "EX 1000");
  fill("unread", 1000, "EX 2000");
  limit_memory(policy);
  read("read", 1000);

  fill("new", 500, "EX 3000");

  EXPECT_GT(surviving(reads_count ? "read" : "unread", 1000), 970);
  EXPECT_LT(surviving(reads_count ? "unread" : "read", 1000), 650);
}

INSTANTIATE_TEST_SUITE_P(Policies, EvictionOrder,
                         ::testing::Values(std::pair("allkeys-lru", true), std::pair("volatile-lru", true),
                                           std::pair("allkeys-lfu", true), std::pair("volatile-lfu", true),
                                           std::pair("allkeys-lrm", false), std::pair("volatile-lrm", false),
                                           std::pair("volatile-ttl", false)));

TEST_F(Eviction, WithNothingToEvictWritesFailAndReadsGoOn) {
  fill("kept", 500);
  fill("timed", 1, "EX 100");

  run("CONFIG SET maxmemory-policy volatile-random maxmemory 1");

  EXPECT_THAT(run("SET k v"), StartsWith("-OOM"));
  EXPECT_THAT(events(), ElementsAre("evicted timed0"));
  EXPECT_THAT(replicated(), ElementsAre("DEL timed0"));
  EXPECT_EQ(surviving("kept", 500), 500);
  EXPECT_EQ(run("DEL kept0"), "1");
}

TEST_F(Eviction, ProtectedPrefixesStayUntilTheSettingChanges) {
  fill("lock:", 50);
  fill("cache:", 500);

  run("CONFIG SET maxmemory-protected-prefixes lock: maxmemory-policy allkeys-random maxmemory 1");
  EXPECT_EQ(run("DBSIZE"), "50");
  run("CONFIG SET maxmemory-protected-prefixes ''");
  EXPECT_EQ(run("DBSIZE"), "0");
}

}  // namespace
}  // namespace rk::test
