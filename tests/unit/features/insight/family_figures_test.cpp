#include "insight_conversation.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk::test {
namespace {

using ::testing::Contains;
using ::testing::Not;

class FamilyFigures : public InsightConversation {};

TEST_F(FamilyFigures, AnEmptyServerHasNone) {
  EXPECT_EQ(ask("CACHE.STATS"), "[]");
  EXPECT_EQ(ask("CACHE.CURVE"), "[]");
  EXPECT_EQ(ask("CACHE.EXPIRIES"), "[]");
  EXPECT_EQ(ask("CACHE.DOCTOR FINDINGS"), "[]");
  EXPECT_THAT(ask("CACHE.DOCTOR"), HasSubstr("Nothing is wrong."));
}

TEST_F(FamilyFigures, BadArgumentsAreRefused) {
  EXPECT_EQ(ask("CACHE.DOCTOR NOW"), "-ERR syntax error");
  EXPECT_EQ(ask("CACHE.EXPIRIES INTERVAL"), "-ERR syntax error");
  EXPECT_THAT(ask("CACHE.EXPIRIES INTERVAL 0"), StartsWith("-ERR INTERVAL must"));
  EXPECT_THAT(ask("CACHE.EXPIRIES COUNT 121"), StartsWith("-ERR COUNT must"));
  EXPECT_EQ(ask("CACHE.SCAN a:* x"), "-ERR invalid cursor");
}

TEST_F(FamilyFigures, AreExactInASmallCache) {
  repeat(300, "SET shop:item:{0} value");
  repeat(200, "HSET price/{0}/eur net 1");
  repeat(70, "GET shop:item:{0}");

  const std::string stats = ask("CACHE.STATS");
  EXPECT_EQ(figure(stats, "shop:item:*", "keys"), 300);
  EXPECT_EQ(figure(stats, "price/*/eur", "keys"), 200);
  EXPECT_EQ(figure(stats, "shop:item:*", "hits"), 70);
  EXPECT_EQ(figure(stats, "shop:item:*", "estimated"), 0);
}

TEST_F(FamilyFigures, EvenThreeKeysAreAFamilyWhenThereAreNoOthers) {
  repeat(3, "SET user[a]:{0} x");
  const std::string stats = ask("CACHE.STATS");
  EXPECT_EQ(figure(stats, "user[a]:*", "keys"), 3);
  EXPECT_THAT(each(stats, "pattern"), Contains(R"(user\[a\]:*)"));
}

TEST_F(FamilyFigures, TheKeysOfASmallServerLeaveRoomForLaterFamilies) {
  for (int i = 0; i < 60; ++i) run(fmt::format("SET flag{:c}{:c} x", 'a' + i / 26, 'a' + i % 26));
  ask("CACHE.STATS");
  repeat(400, "SET user:{0} x");
  EXPECT_EQ(figure(ask("CACHE.STATS"), "user:*", "keys"), 400);
}

TEST_F(FamilyFigures, MissesHaveTheirCauses) {
  repeat(40, "SET page:{0} x");
  repeat(5, "PEXPIRE page:{0} 10");
  repeat(7, "DEL page:{0}", 5);
  run("RENAME page:12 page:1000");
  advance(100);
  repeat(43, "GET page:{0}");
  run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
  advance(100);
  repeat(11, "GET page:{0}", 20);

  const std::string stats = ask("CACHE.STATS");
  EXPECT_EQ(figure(stats, "page:*", "misses_expired"), 5);
  EXPECT_EQ(figure(stats, "page:*", "misses_deleted"), 8);
  EXPECT_EQ(figure(stats, "page:*", "misses_never_stored"), 3);
  EXPECT_EQ(figure(stats, "page:*", "misses_evicted"), 11);
  EXPECT_EQ(figure(stats, "page:*", "misses"), 27);
}

TEST_F(FamilyFigures, FollowKeysThroughASwapAndAFlush) {
  repeat(40, "SET page:{0} x");
  run("DEL page:0");
  run("SWAPDB 0 3");
  run("SET other x");
  run("SELECT 3");
  run("GET page:0");
  EXPECT_THAT(ask("CACHE.STATS"), HasSubstr(R"("databases", [3], "keys", 39)"));

  run("FLUSHDB");
  run("GET page:1");
  const std::string stats = ask("CACHE.STATS");
  EXPECT_EQ(figure(stats, "page:*", "keys"), 0);
  EXPECT_EQ(figure(stats, "page:*", "misses_deleted"), 2);
}

TEST_F(FamilyFigures, ResetStatClearsTheCountsAndKeepsTheKeys) {
  repeat(40, "SET page:{0} x");
  repeat(50, "GET page:{0}");
  run("CONFIG RESETSTAT");
  EXPECT_EQ(ask("CACHE.CURVE"), "[]");
  run("GET page:1");

  const std::string stats = ask("CACHE.STATS");
  EXPECT_EQ(figure(stats, "page:*", "hits"), 1);
  EXPECT_EQ(figure(stats, "page:*", "misses"), 0);
  EXPECT_EQ(figure(stats, "page:*", "keys"), 40);
}

TEST_F(FamilyFigures, HeavyTrafficIsSampledAndSaysSo) {
  repeat(40, "SET page:{0} x");
  std::vector<std::string> reads(1001, "page:1");
  reads[0] = "MGET";
  for (int i = 0; i < 30; ++i) run_words(reads);

  const std::string stats = ask("CACHE.STATS");
  EXPECT_NEAR(figure(stats, "page:*", "hits"), 30'000, 1500);
  EXPECT_EQ(figure(stats, "page:*", "estimated"), 1);
}

TEST_F(FamilyFigures, ALargerCensusBlocksOnlyItsClientAndSurvivesAFlush) {
  repeat(1500, "SET page:{0} x");
  run("SELECT 1");
  repeat(100, "SET old:{0} x");
  clock.ns_per_reading = 1'000'000;  // One step in each slice.
  ASSERT_EQ(asker.run("CACHE.STATS"), kBlocked);
  Client& leaver = connect();
  ASSERT_EQ(leaver.run("CACHE.DOCTOR"), kBlocked);
  leaver.disconnect();
  EXPECT_EQ(run("FLUSHDB"), "+OK");

  for (int turn = 0; turn < 100; ++turn) end_turn();
  const std::string stats = asker.next_reply();
  EXPECT_EQ(figure(stats, "page:*", "keys"), 1500);
  EXPECT_EQ(figure(stats, "old:*", "keys"), 0);
}

TEST_F(FamilyFigures, ACensusEndsHoweverOftenAnotherDatabaseIsFlushed) {
  repeat(1500, "SET page:{0} x");
  run("SELECT 1");
  clock.ns_per_reading = 1'000'000;
  ASSERT_EQ(asker.run("CACHE.STATS"), kBlocked);
  for (int turn = 0; turn < 100; ++turn) {
    run("SET old:1 x");
    run("FLUSHDB");
    end_turn();
  }
  EXPECT_EQ(figure(asker.next_reply(), "page:*", "keys"), 1500);
}

TEST_F(FamilyFigures, ATransactionGetsAnEstimateWithoutWaiting) {
  repeat(1500, "SET page:{0} x");
  run("MULTI");
  run("CACHE.STATS");
  const std::string stats = run("EXEC");
  EXPECT_EQ(figure(stats, "page:*", "keys"), 1500);
  EXPECT_EQ(figure(stats, "page:*", "estimated"), 1);
}

TEST_F(FamilyFigures, AFewLargeKeysAreAFamily) {
  repeat(500, "SET page:{0} x");
  repeat(2, "SETRANGE report:{0} 999999 x");
  const std::string stats = ask("CACHE.STATS");
  EXPECT_EQ(each(stats, "family").front(), "report:*");
  EXPECT_NEAR(figure(stats, "report:*", "bytes"), 2'000'000, 200'000);
}

class CompressedFamilyFigures : public InsightConversation {
 protected:
  CompressedFamilyFigures() : InsightConversation("--compression yes --compression-stress yes") {}
};

TEST_F(CompressedFamilyFigures, ShowBothSizes) {
  repeat(20, "SET page:{0} " + std::string(2000, 'a'));
  const std::string stats = ask("CACHE.STATS");
  EXPECT_GT(figure(stats, "page:*", "plain_bytes"), 40'000);
  EXPECT_LT(figure(stats, "page:*", "bytes"), 10'000);
}

TEST_F(FamilyFigures, ExpiriesAreCountedByInterval) {
  repeat(30, "SET page:{0} x EX 15");
  repeat(20, "SET page:{0} x EX 35", 30);
  repeat(10, "SET page:{0} x EX 500", 50);
  repeat(30, "SET user:{0} x");
  EXPECT_EQ(ask("CACHE.EXPIRIES INTERVAL 10 COUNT 4"),
            R"([["family", "page:*", "due", [0, 30, 0, 20], "later", 10, "estimated", 0]])");
  advance(20'000);
  asker.run("HELLO 3");
  EXPECT_EQ(ask("CACHE.EXPIRIES COUNT 1"),
            R"([{"family": "page:*", "due": [20], "later": 10, "estimated": 0}])");
}

TEST_F(FamilyFigures, ScanLeavesOutTheFamiliesBelow) {
  repeat(200, "SET shop:item:{0} x");
  run("SET shop:7 x");
  EXPECT_EQ(ask("CACHE.SCAN shop:* 0 COUNT 1000"), R"(["0", ["shop:7"]])");
  EXPECT_EQ(ask("CACHE.SCAN shop:item:* 0 COUNT 1000 MATCH *:199"), R"(["0", ["shop:item:199"]])");
  EXPECT_EQ(ask("CACHE.SCAN unknown:* 0 COUNT 1000"), R"(["0", []])");
}

TEST_F(FamilyFigures, AUserSeesOnlyFamiliesThatTheyMayReadWhole) {
  for (const char* family : {"mine", "partly", "blind", "secret"})
    repeat(30, fmt::format("SET {}:{{0}} x EX 100", family));
  run("ACL SETUSER ann on nopass +@all ~mine:* ~partly:? ~partly:1* %W~blind:*");
  asker.run("AUTH ann x");

  EXPECT_THAT(each(ask("CACHE.STATS"), "family"), ElementsAre("mine:*"));
  EXPECT_THAT(each(ask("CACHE.EXPIRIES"), "family"), ElementsAre("mine:*"));
  EXPECT_EQ(ask("CACHE.SCAN secret:* 0 COUNT 1000"), R"(["0", []])");
  EXPECT_THAT(ask("CACHE.SCAN mine:* 0 COUNT 1000"), HasSubstr("mine:29"));
}

TEST_F(FamilyFigures, AUserOfOneDatabaseSeesNoFamily) {
  run("SELECT 1");
  repeat(30, "SET secret:{0} x");
  run("ACL SETUSER ann on nopass +@all ~* db=0");
  asker.run("AUTH ann x");
  EXPECT_EQ(ask("CACHE.STATS"), "[]");
}

TEST_F(FamilyFigures, AUserWhoCanSeeSizesGetsDictionariesOfTheirOwn) {
  run("ACL SETUSER ann on nopass +cache.stats +set ~mine:*");
  Audience mine;
  Audience other;
  engine.hooks.find_audience("mine:1", mine);
  engine.hooks.find_audience("other:1", other);
  EXPECT_NE(mine.id, other.id);
}

TEST_F(FamilyFigures, FamiliesThatAreOverMakeWayForANewOne) {
  for (int job = 0; job < 60; ++job)
    repeat(20, fmt::format("SET job{:c}{:c}:{{0}} x PX 10", 'a' + job / 26, 'a' + job % 26));
  repeat(200, "SET real:{0} x");
  EXPECT_THAT(each(ask("CACHE.STATS"), "family"), Not(Contains("real:*")));
  advance(20'000);
  EXPECT_EQ(figure(ask("CACHE.STATS"), "real:*", "keys"), 200);
}

TEST_F(FamilyFigures, WatchingTakesBoundedMemoryThatIsNotData) {
  const auto write_and_delete = [this](int batch) {
    std::vector<std::string> writes = {"MSET"};
    std::vector<std::string> deletes = {"DEL"};
    for (int i = 0; i < 1000; ++i) {
      deletes.push_back(fmt::format("{}:{}", batch * 1000 + i, i));
      writes.insert(writes.end(), {deletes.back(), "x"});
    }
    run_words(writes);
    run_words(deletes);
  };
  run("SET stays x");
  write_and_delete(0);
  const size_t used_before = memory::used_bytes();
  const size_t data_before = memory::data_bytes();
  for (int batch = 1; batch < 20; ++batch) write_and_delete(batch);
  EXPECT_LT(memory::used_bytes(), used_before + 2'000'000);
  EXPECT_LT(memory::data_bytes(), data_before + 20'000);
}

}  // namespace
}  // namespace rk::test
