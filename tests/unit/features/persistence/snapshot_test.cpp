#include "features/persistence/snapshot/snapshots.hpp"
#include "unit/features/persistence/slow_target.hpp"
#include "unit/features/persistence/support.hpp"

namespace rk::test {
namespace {

class SnapshotProperty : public ::testing::TestWithParam<unsigned> {};

TEST_P(SnapshotProperty, HoldsTheDataAtItsStartWhateverRunsMeanwhile) {
  StartedEngine server("--rdbcompression no");
  Snapshots& snapshots = server.engine.feature<Snapshots>();
  RandomCommands commands(GetParam());
  commands.fill(server);

  // A cancelled walk must leave no mark behind.
  SlowTarget cancelled(server.engine, RdbUse::kDumpFile);
  snapshots.request(cancelled);
  for (unsigned left = commands.below(100); left > 0; --left) commands.run_one(server);
  snapshots.cancel(cancelled);

  SlowTarget target(server.engine, RdbUse::kDumpFile);
  snapshots.request(target);
  while (!target.finished) {
    commands.run_one(server);
    if (commands.below(40) != 0) continue;
    target.full = false;
    server.advance(1);
  }
  EXPECT_EQ(target.content_in_bytes(1 + commands.below(50000)), target.content_at_start);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SnapshotProperty, ::testing::Range(0U, 12U));

class SnapshotBudget : public ::testing::Test, public StartedEngine {
 protected:
  SnapshotBudget() : StartedEngine("--rdbcompression no") {
    for (int i = 0; i < kKeys; ++i) run("SETRANGE k" + std::to_string(i) + " 100000 x");
  }

  // Returns whether a write had to wait.
  bool overwrite_all() {
    for (int i = 0; i < kKeys; ++i) {
      if (run("SETRANGE k" + std::to_string(i) + " 0 new") == kBlocked) return true;
      advance(1);
    }
    return false;
  }

  static constexpr int kKeys = 150;
};

TEST_F(SnapshotBudget, WritersWaitForASlowFileAndReadersDoNot) {
  SlowTarget target(engine, RdbUse::kDumpFile);
  engine.feature<Snapshots>().request(target);
  ASSERT_TRUE(overwrite_all());
  EXPECT_EQ(connect().run("GETRANGE k0 0 2"), "\"new\"");
  target.take_the_rest(*this);
  EXPECT_EQ(run("PING"), "100001");  // The reply that was waiting.
  EXPECT_EQ(target.content_in_bytes(65536), target.content_at_start);
}

TEST_F(SnapshotBudget, WritersDoNotWaitForAReplica) {
  SlowTarget target(engine, RdbUse::kReplica);
  engine.feature<Snapshots>().request(target);
  EXPECT_FALSE(overwrite_all());
  target.take_the_rest(*this);
  EXPECT_EQ(target.content_in_bytes(65536), target.content_at_start);
}

TEST(Snapshots, AReplicaGetsTheRightVersionFirst) {
  StartedEngine server;
  server.run("HSETEX h EX 100 FIELDS 1 f v");
  SlowTarget target(server.engine, RdbUse::kReplica);
  server.engine.feature<Snapshots>().request(target);
  target.take_the_rest(server);
  EXPECT_THAT(target.bytes, StartsWith("REDIS0012"));
}

TEST(Snapshots, AReplicasVersionAllowsForKeysThatMoveWhileItIsSought) {
  StartedEngine server("--databases 200");
  for (int db = 0; db < 200; ++db) {  // More steps than one slice takes.
    server.run("SELECT " + std::to_string(db));
    server.run("SET k v");
  }
  server.run("HSETEX h EX 100 FIELDS 1 f v");
  SlowTarget target(server.engine, RdbUse::kReplica);
  server.engine.feature<Snapshots>().request(target);
  server.end_turn();
  ASSERT_THAT(target.bytes, IsEmpty());
  server.run("MOVE h 0");
  target.take_the_rest(server);
  EXPECT_THAT(target.bytes, StartsWith("REDIS0012"));
}

TEST(Snapshots, ACancelledOneClearsItsMarksInSlices) {
  StartedEngine server;
  Snapshots& snapshots = server.engine.feature<Snapshots>();
  server.run("EVAL \"for i = 1, 50000 do redis.call('set', i, i) end\" 0");
  SlowTarget cancelled(server.engine, RdbUse::kDumpFile);
  snapshots.request(cancelled);
  snapshots.start_now();
  snapshots.cancel(cancelled);

  SlowTarget target(server.engine, RdbUse::kDumpFile);
  snapshots.request(target);
  EXPECT_FALSE(snapshots.start_now());
  server.run("MSET 1 x 2 x 3 x 4 x 5 x new x");
  target.take_the_rest(server);
  EXPECT_EQ(target.content_in_bytes(65536), target.content_at_start);
}

class LongValues : public ::testing::TestWithParam<const char*>, public StartedEngine {};

TEST_P(LongValues, AreWrittenInSlicesAndAsTheyWere) {
  run("MSET before 1 after 2");
  run("SETRANGE long 5000000 end");
  run("SETRANGE other 2000000 end");
  run("XGROUP CREATE s g 0 MKSTREAM");
  run("EVAL \"for i = 1, 30000 do redis.call('xadd', 's', i, 'f', 1) end "
      "redis.call('xreadgroup', 'group', 'g', 'c', 'streams', 's', '>')\" 0");
  for (const int pieces_before_change : {2, 9, 17, 25, 1000}) {
    SlowTarget target(engine, RdbUse::kDumpFile);
    engine.feature<Snapshots>().request(target);
    for (int piece = 0; piece < pieces_before_change && !target.finished; ++piece) {
      target.full = false;
      advance(1);
      ASSERT_LT(info_number("current_cow_size"), 500'000U);
    }
    run(GetParam());
    target.take_the_rest(*this);
    ASSERT_TRUE(target.content_in_bytes(1 << 20) == target.content_at_start) << pieces_before_change;
    run("SETRANGE long 5000000 end");
  }
}

TEST_P(LongValues, KeepOnlyThePiecesThatWritesInPlaceChange) {
  std::mt19937 random(1);
  const auto patch = [&] {
    const size_t at = random() % 3'000'000;
    run(fmt::format("SETRANGE long {} {}", at, std::string(random() % 600, 'a' + random() % 26)));
    run(fmt::format("SETBIT long {} 1", random() % 24'000'000));
    run(fmt::format("BITFIELD long INCRBY i64 {} -1", at / 256 * 2048 + 2045));  // Across two pieces.
    run(fmt::format("SETRANGE long 3001000 {}", random() % 1000));
    run(fmt::format("BF.ADD filter {}", random()));
  };
  run("SETRANGE long 3001000 end");
  run("BF.RESERVE filter 0.01 2000000");
  for (const int rounds_before_change : {1, 8, 16, 1000}) {
    SlowTarget target(engine, RdbUse::kDumpFile);
    target.full = true;
    engine.feature<Snapshots>().request(target);
    for (int round = 0; round < rounds_before_change && !target.finished; ++round) {
      for (int i = 0; i < 10; ++i) patch();
      target.full = false;
      advance(1);
      ASSERT_LT(info_number("current_cow_size"), 1'000'000U);
    }
    run(GetParam());
    target.take_the_rest(*this);
    ASSERT_TRUE(target.content_in_bytes(1 << 20) == target.content_at_start) << rounds_before_change;
    run("SETRANGE long 3001000 end");
  }
}

INSTANTIATE_TEST_SUITE_P(Changes, LongValues,
                         ::testing::Values("APPEND long more", "DEL long s", "RENAME long other",
                                           "FLUSHALL"));

TEST(SaveRules, SaveOnceBothTimeAndChangesHavePassed) {
  const ScratchFolder folder;
  StartedEngine server("--save 10 2");
  server.start().run("MSET a 1 b 2");
  server.advance(9000);
  EXPECT_THAT(server.run("INFO persistence"), HasSubstr("rdb_saves:0"));
  server.advance(1100);
  server.await("rdb_changes_since_last_save:0");
  server.run("SET c 3");
  server.advance(20000);
  EXPECT_THAT(server.run("INFO persistence"), HasSubstr("rdb_saves:1\r"));
  EXPECT_EQ(StartedEngine().start().run("DBSIZE"), "2");
}

}  // namespace
}  // namespace rk::test
