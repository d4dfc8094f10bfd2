#include "redkite/persistence/rdb_load.hpp"
#include "redkite/persistence/snapshots.hpp"
#include "unit/persistence/support.hpp"

namespace rk::test {
namespace {

// Takes one piece of the RDB, and no more until the test lets it.
struct SlowTarget final : SnapshotTarget {
  SlowTarget(Engine& engine, RdbUse use) : engine(engine), kind(use) {}

  RdbUse use() const override { return kind; }
  void start() override { content_at_start = content_of(engine); }
  void write(std::string_view piece) override {
    bytes += piece;
    full = true;
  }
  size_t backlog_bytes() const override { return full ? SIZE_MAX : 0; }
  void revise_header(std::string_view header) override { bytes.replace(0, header.size(), header); }
  void finish(bool complete) override { outcome = complete; }

  void take_the_rest(TestEngine& server) {
    while (!outcome) {
      full = false;
      server.advance(1);
    }
  }
  std::map<std::string, std::string> content_in_bytes(size_t piece_bytes) const {
    TestEngine other;
    RdbLoad load(other.engine, RdbUse::kReplica);
    for (size_t at = 0; at < bytes.size(); at += piece_bytes) load.feed(bytes.substr(at, piece_bytes));
    load.end_input();
    load.install();
    return content_of(other.engine);
  }

  Engine& engine;
  RdbUse kind;
  std::map<std::string, std::string> content_at_start;
  std::string bytes;
  bool full = false;
  std::optional<bool> outcome;
};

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
  while (!target.outcome) {
    commands.run_one(server);
    if (commands.below(40) != 0) continue;
    target.full = false;
    server.advance(1);
  }
  ASSERT_TRUE(*target.outcome);
  EXPECT_EQ(target.content_in_bytes(1 + commands.below(50000)), target.content_at_start);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SnapshotProperty, ::testing::Range(0U, 12U));

class SnapshotBudget : public ::testing::Test, public StartedEngine {
 protected:
  SnapshotBudget() : StartedEngine("--rdbcompression no") {
    for (int i = 0; i < kKeys; ++i) run("SETRANGE k" + std::to_string(i) + " 300000 x");
  }

  // Returns whether a write had to wait.
  bool overwrite_all() {
    for (int i = 0; i < kKeys; ++i) {
      if (run("SET k" + std::to_string(i) + " new") == kBlocked) return true;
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
  EXPECT_EQ(connect().run("GET k0"), "\"new\"");
  target.take_the_rest(*this);
  EXPECT_EQ(run("PING"), "+OK");  // The reply that was waiting.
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
  EXPECT_TRUE(*target.outcome);
  EXPECT_THAT(target.bytes, StartsWith("REDIS0012"));
}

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
