// Arrays where they meet the rest of the server, and the limits. tests/differential has the replies.

#include "conversation/compaction.hpp"
#include "conversation/conversation.hpp"
#include "conversation/garbage.hpp"
#include "conversation/snapshot_bytes.hpp"
#include "redkite/rdb/value_reader.hpp"
#include "types/array/array.hpp"
#include "types/array/leaves.hpp"

namespace rk::test {
namespace {

using namespace std::string_view_literals;

class ArrayKey : public Conversation {
 protected:
  ArrayKey() : Conversation("--enable-debug-command yes --rdbcompression no") {}

  void fill(size_t count, size_t value_bytes) {
    std::vector<std::string> words{"ARINSERT", "k"};
    for (size_t i = 0; i < count; ++i) words.push_back(fmt::format("{:x>{}}", i, value_bytes));
    ASSERT_EQ(run_words(words), std::to_string(count - 1));
  }
  const arrays::Leaves* leaves() {
    return View<arrays::Array>(engine.keyspace.find_stored(0, "k"))->leaves();
  }

  // The first element of a saved array, or what is wrong with it.
  std::string load(std::string_view saved) {
    rdb::Scratch scratch;
    rdb::Input in(saved, scratch);
    rdb::ValueReader reader(engine.keyspace.types.formats(), rdb::Family::kRedis);
    try {
      Entry* const entry = reader.read(in, rdb::Code{28}, "k", kNever);
      arrays::Cell::Room room;
      std::string first(View<arrays::Array>(entry)->at(0)->text(room));
      Entry::destroy(entry);
      return first;
    } catch (const rdb::FormatError& error) {
      return error.what();
    }
  }
};

TEST_F(ArrayKey, ASnapshotKeepsALargeArrayAsItWasAndCopiesOnlyWhatChanges) {
  stop_recording();
  fill(8000, 150);
  const std::string before = run("ARSCAN k 0 99999");
  SnapshotBytes target;
  engine.feature<Snapshots>().request(target);
  while (target.bytes.empty()) advance(1);
  run("ARSET k 7000 changed");
  EXPECT_THAT(memory::transient_bytes(memory::Transient::kOldValues),
              ::testing::AllOf(::testing::Gt(0), ::testing::Lt(4096)));
  for (const char* change : {"ARINSERT k more", "ARDELRANGE k 6000 7500", "ARRING k 300 x", "DEL k"}) {
    ASSERT_FALSE(target.finished);
    EXPECT_THAT(run(change), ::testing::Not(StartsWith("-")));
  }
  target.take_the_rest(*this);
  collect_garbage();
  EXPECT_EQ(memory::transient_bytes(memory::Transient::kOldValues), 0);

  TestEngine other;
  load_snapshot(other, target.bytes);
  EXPECT_EQ(other.run("ARSCAN k 0 99999"), before);
  EXPECT_EQ(other.run("ARNEXT k"), "8000");
}

TEST_F(ArrayKey, ALargeArrayIsFreedInSlicesAndAllMemoryComesBack) {
  collect_garbage();
  const size_t empty = memory::chunks.live_bytes();
  fill(20'000, 120);
  const auto used = static_cast<double>(memory::chunks.live_bytes() - empty);
  EXPECT_NEAR(std::stod(run("MEMORY USAGE k")) / used, 1, 0.02);
  EXPECT_LT(used, 20'000 * 128);
  run("DEL k");
  EXPECT_TRUE(garbage::collect_some());
  collect_garbage();
  EXPECT_EQ(memory::chunks.live_bytes(), empty);
}

TEST_F(ArrayKey, LeavesStayFullInWhateverOrderTheyAreFilled) {
  fill(128, 3);
  for (int index = 2000; index > 1000; --index) run(fmt::format("ARSET k {}000 x", index));
  EXPECT_EQ(leaves()->leaf_count(), 9);
}

TEST_F(ArrayKey, LeavesJoinAsTheyShrinkAndTheLastReturnsToTheEntry) {
  fill(400, 3000);
  for (int index = 0; index < 400; ++index) run(fmt::format("ARSET k {} x", index));
  EXPECT_LE(leaves()->leaf_count(), 10);
  run("ARDELRANGE k 3 396");
  EXPECT_EQ(leaves(), nullptr);
  EXPECT_EQ(run("ARNEXT k"), "400");
}

TEST_F(ArrayKey, CompactionMovesALargeArray) {
  fill(20'000, 100);
  for (int index = 0; index < 20'000; index += 500)
    run(fmt::format("ARDELRANGE k {} {}", index, index + 400));
  const std::string before = run("ARSCAN k 0 99999");
  EXPECT_GT(compact_fully(*leaves()), 0);
  leaves()->check_invariants();
  EXPECT_EQ(run("ARSCAN k 0 99999"), before);
}

TEST(ArrayCompression, ASmallArrayIsReadAndChangedWhileCompressed) {
  TestEngine server("--compression yes --compression-stress yes");
  server.run("ARINSERT k 1.5 " + std::string(300, 'x'));
  ASSERT_TRUE(server.engine.keyspace.find_stored(0, "k")->compressed());
  EXPECT_EQ(server.run("ARSEEK k 7"), "1");
  EXPECT_EQ(server.run("ARINSERT k y"), "7");
  EXPECT_EQ(server.run("ARMGET k 0 7"), R"(["1.5", "y"])");
}

TEST_F(ArrayKey, EachKindOfSavedElementLoads) {
  EXPECT_EQ(load("\1\0\0\0\2hi"sv), "hi");
  EXPECT_EQ(load("\1\0\0\1\xfe\xff\xff\xff\xff\xff\xff\xff"sv), "-2");
  EXPECT_EQ(load("\1\0\0\2\0\0\0\0\0\0\xf0\x3f"sv), "1.0");
  EXPECT_EQ(load("\1\0\0\2\0\0\0\0\0\0\0\x80"sv), "-0.0");
  EXPECT_EQ(load("\1\0\0\2\0\0\0\0\0\0\xd0\x3f"sv), "0.25");
  EXPECT_EQ(load("\1\1\5\0\3\2hi"sv), "hi");
}

TEST_F(ArrayKey, ADamagedValueIsRefused) {
  EXPECT_THAT(load("\0\0"sv), HasSubstr("empty"));
  EXPECT_THAT(load("\x81\x7f\0\0\0\0\0\0\0\0\0\0\0"sv), HasSubstr("ends too soon"));
  EXPECT_THAT(load("\2\0\0\0\1x"sv), HasSubstr("ends too soon"));
  EXPECT_THAT(load("\1\2\0\0\1x"sv), HasSubstr("flag"));
  EXPECT_THAT(load("\1\0\0\4\1x"sv), HasSubstr("unknown kind"));
  EXPECT_THAT(load("\1\0\0\3\10xxxxxxxx"sv), HasSubstr("too long"));
  EXPECT_THAT(load("\2\0\1\0\1x\1\0\1y"sv), HasSubstr("out of order"));
  EXPECT_THAT(load("\1\0\x81\xff\xff\xff\xff\xff\xff\xff\xff\0\1x"sv), HasSubstr("out of range"));
}

TEST_F(ArrayKey, TheDigestOfAVerySparseArrayTellsItsIndexes) {
  run("ARSET a 1000000000000 x");
  run("ARSET b 1000000000001 x");
  EXPECT_NE(run("DEBUG DIGEST-VALUE a"), run("DEBUG DIGEST-VALUE b"));
}

TEST_F(ArrayKey, ARegularExpressionNeitherBacktracksNorRunsUnbounded) {
  run_words({"ARSET", "k", "0", std::string(1'000'000, 'a')});
  EXPECT_EQ(run("ARGREP k - + RE ^(a+)+b"), "[]");
  EXPECT_THAT(run("ARGREP k - + RE a.{250}b.{250}c"), HasSubstr("takes too long"));
}

TEST_F(ArrayKey, EachElementCountsAsOneChangeAndAWriteReplicatesAsSent) {
  for (const char* line : {"ARRING k 2 a b c", "ARDEL k 7", "ARSET k x y", "ARDELRANGE k 0 9"}) run(line);
  EXPECT_THAT(replicated(), ElementsAre("ARRING k 2 a b c", "ARDELRANGE k 0 9"));
  EXPECT_THAT(run("INFO persistence"), HasSubstr("rdb_changes_since_last_save:5\r"));
}

}  // namespace
}  // namespace rk::test
