// Snapshots where they meet `maxmemory`, large values and a slow disk.

#include <cerrno>
#include <future>

#include "features/persistence/background_file.hpp"
#include "features/persistence/disk.hpp"
#include "redkite/base/memory/memory.hpp"
#include "unit/features/persistence/slow_target.hpp"
#include "unit/features/persistence/values.hpp"

namespace rk::test {
namespace {

class UnderPressure : public ::testing::Test, public StartedEngine {
 protected:
  UnderPressure() : StartedEngine("--rdbcompression no") {
    stop_recording();
    collect_garbage();
  }

  void limit_to_present_data(std::string_view policy, size_t room_bytes = 0) {
    collect_garbage();
    const size_t limit = memory::data_bytes() + room_bytes;
    ASSERT_EQ(run(fmt::format("CONFIG SET maxmemory {} maxmemory-policy {}", limit, policy)), "+OK");
  }
  // It gets nowhere until the test lets it.
  void start_snapshot() {
    target.full = true;
    engine.feature<Snapshots>().request(target);
    engine.feature<Snapshots>().start_now();
  }
  void let_a_piece_through() {
    target.full = false;
    advance(1);
  }
  void expect_whole_snapshot() {
    target.take_the_rest(*this);
    run("CONFIG SET maxmemory 0");
    EXPECT_TRUE(target.content_in_bytes(kMb) == target.content_at_start);
    EXPECT_EQ(memory::transient_bytes(memory::Transient::kOldValues), 0U);
  }
  // Lets the snapshot go on for as long as the write has to wait. Returns whether it had to.
  bool write_patiently(const std::vector<std::string>& words) {
    std::string reply = writer.run_words(words);
    const bool waited = reply == kBlocked;
    for (; reply == kBlocked; reply = writer.next_reply()) let_a_piece_through();
    EXPECT_THAT(reply, ::testing::Not(StartsWith("-")));
    return waited;
  }

  const ScratchFolder folder;
  RandomValues values{1};
  SlowTarget target{engine, RdbUse::kDumpFile};
  Client& writer = connect();
};

class EveryType : public UnderPressure, public ::testing::WithParamInterface<const char*> {
 protected:
  static constexpr int kKeys = 60;

  std::vector<std::string> creation(int number) {
    return values.command(GetParam(), fmt::format("k{}", number), 150'000, 600);
  }
  void fill() {
    for (int i = 0; i < kKeys; ++i) write_patiently(creation(i));
  }
};

TEST_P(EveryType, WritesDuringASnapshotEvictOnlyWhatTheyNeed) {
  constexpr int kNewKeys = 10;
  fill();
  start_snapshot();
  limit_to_present_data("allkeys-lru");
  for (int i = 0; i < kNewKeys; ++i) write_patiently(creation(kKeys + i));
  run("PING");
  EXPECT_LE(engine.keyspace.stats.evicted_keys, kNewKeys + 2U);
  EXPECT_GE(engine.keyspace.stats.evicted_keys, kNewKeys - 2U);
  expect_whole_snapshot();
}

TEST_P(EveryType, ReplacingValuesDuringASnapshotIsNoReasonForOom) {
  fill();
  start_snapshot();
  limit_to_present_data("noeviction", kMb / 2);
  for (int i = 0; i < kKeys; ++i) {
    write_patiently({"DEL", fmt::format("k{}", i)});
    write_patiently(creation(i));
  }
  expect_whole_snapshot();
}

TEST_P(EveryType, AFlushedDatabaseHasRoomAtOnceAndIsFreedAsItIsSaved) {
  fill();
  start_snapshot();
  limit_to_present_data("noeviction", kMb / 2);
  run("FLUSHDB");
  write_patiently(creation(0));
  const size_t held_at_first = memory::transient_bytes(memory::Transient::kOldValues);
  while (target.bytes.size() < kKeys * 150'000 * 3 / 4) let_a_piece_through();
  EXPECT_LT(memory::transient_bytes(memory::Transient::kOldValues), held_at_first / 2);
  expect_whole_snapshot();
}

TEST_F(UnderPressure, NoFlushedDatabaseCountsAsDataWhileAnotherIsSaved) {
  for (const char* select : {"SELECT 0", "SELECT 1", "SELECT 2"}) {
    writer.run(select);
    for (int i = 0; i < 400; ++i)
      write_patiently(values.command("string", fmt::format("k{}", i), 10'000, 600));
  }
  start_snapshot();
  run("FLUSHALL");
  while (target.bytes.size() < 6 * kMb) let_a_piece_through();
  EXPECT_GT(memory::transient_bytes(memory::Transient::kOldValues), 4 * kMb);
  expect_whole_snapshot();
}

TEST_F(UnderPressure, BytesThatWaitForASlowFileAreNotData) {
  std::promise<void> disk_is_ready;
  Disk& disk = engine.feature<Disk>();
  disk.write = [ready = disk_is_ready.get_future().share()](int, std::string_view bytes) {
    ready.wait();
    return std::ssize(bytes);
  };
  BackgroundFile file(disk, std::filesystem::absolute("dump.rdb"));
  const std::string piece(kMb / 8 + 1, 'x');  // The heap rounds this size up by much.
  const size_t data_before = memory::data_bytes();

  for (int i = 0; i < 32; ++i) file.write(piece);

  EXPECT_LT(memory::data_bytes(), data_before + piece.size() / 2);
  disk_is_ready.set_value();
}

TEST_P(EveryType, ASlidingTtlSendsNoValueAhead) {
  fill();
  run("EXPIRE k0 1000");
  start_snapshot();
  const size_t used_before = memory::used_bytes();
  for (const char* change : {"EXPIRE k{} 50", "PERSIST k{}", "EXPIRE k{} 70"}) {
    for (int i = 0; i < kKeys; ++i) ASSERT_EQ(run(fmt::format(fmt::runtime(change), i)), "1");
  }
  EXPECT_THAT(run("INFO persistence"), HasSubstr("current_save_keys_processed:0"));
  EXPECT_LT(memory::used_bytes(), used_before + 150'000);
  run("DEL k0 k1");
  run("RENAME k2 k3");
  expect_whole_snapshot();
}

TEST_P(EveryType, AHugeValueThatIsDeletedIsFreedAsItIsSaved) {
  if (std::string_view(GetParam()) == "string") GTEST_SKIP() << "A string is one block.";
  write_patiently(values.command(GetParam(), "huge", 8 * kMb, 2000));
  start_snapshot();
  run("DEL huge");
  advance(10);
  ASSERT_GT(memory::transient_bytes(memory::Transient::kOldValues), 7 * kMb);
  while (target.bytes.size() < 6 * kMb) let_a_piece_through();
  EXPECT_LT(memory::transient_bytes(memory::Transient::kOldValues), 4 * kMb);
  expect_whole_snapshot();
}

TEST_P(EveryType, AStepIsBoundedByBytesHoweverLargeTheMembers) {
  write_patiently(values.command(GetParam(), "k", 8 * kMb, 100'000));
  start_snapshot();
  while (!target.finished) {
    const size_t before = target.bytes.size();
    let_a_piece_through();
    ASSERT_LT(target.bytes.size() - before + info_number("current_cow_size"), kMb);
  }
  expect_whole_snapshot();
}

TEST_P(EveryType, WritesDoNotWaitForTheEndOfAnotherKeysHugeValue) {
  fill();
  write_patiently(values.command("list", "huge", 10 * kMb, 2000));
  start_snapshot();
  run("RPUSH huge more");
  while (target.bytes.size() < kMb) let_a_piece_through();
  // The file takes nothing more, while over the allowance is replaced: large values, and small ones.
  for (int i = 0; i < kKeys; ++i) {
    ASSERT_EQ(run(fmt::format("DEL k{}", i)), "1");
    std::string reply = writer.run_words(creation(i));
    for (; reply == kBlocked; reply = writer.next_reply()) advance(1);
    while (info_number("current_cow_size") > 15 * kMb / 2) advance(1);
  }
  expect_whole_snapshot();
}

INSTANTIATE_TEST_SUITE_P(Types, EveryType, ::testing::ValuesIn(RandomValues::kTypes));

class SmallKeysBehindAHugeValue : public UnderPressure {
 protected:
  static constexpr int kKeys = 1200;

  SmallKeysBehindAHugeValue() {
    for (int i = 0; i < kKeys; ++i) write_patiently(replacement(i));
    write_patiently(values.command("list", "huge", 4 * kMb, 2000));
  }
  void stall_inside_the_huge_value() {
    start_snapshot();
    run("RPUSH huge more");
    while (target.bytes.size() < kMb) let_a_piece_through();
  }
  std::vector<std::string> replacement(int number) {
    return values.command("string", fmt::format("k{}", number), 10'000, 0);
  }
};

TEST_F(SmallKeysBehindAHugeValue, GoToDiskAndComeBack) {
  stall_inside_the_huge_value();
  for (int i = 0; i < kKeys; ++i) {
    ASSERT_EQ(writer.run_words(replacement(i)), "+OK");
    advance(1);  // Only so much may be sent ahead between two slices. The target stays full.
    while (info_number("current_cow_size") > 2 * kMb) advance(1);
  }
  expect_whole_snapshot();
}

TEST_F(SmallKeysBehindAHugeValue, FailTheSnapshotIfTheDiskLosesThem) {
  engine.feature<Disk>().write = [](int, std::string_view) -> ssize_t {
    errno = ENOSPC;
    return -1;
  };
  stall_inside_the_huge_value();
  for (int i = 0; i < kKeys; ++i) write_patiently(replacement(i));
  target.take_the_rest(*this);
  EXPECT_FALSE(target.finished);
  EXPECT_THAT(target.failure, HasSubstr("No space"));
  advance(50);
  EXPECT_EQ(memory::transient_bytes(memory::Transient::kOldValues), 0U);
}

TEST_F(UnderPressure, ABulkLoadDoesNotStarveOtherWriters) {
  for (int i = 0; i < 200; ++i) write_patiently(values.command("string", fmt::format("k{}", i), 100'000, 0));
  start_snapshot();
  std::string pipeline;
  for (int i = 0; i < 200; ++i) pipeline += fmt::format("APPEND k{} x\r\n", i);
  Client& loader = connect();
  engine.dispatcher.receive(loader.session(), pipeline);
  advance(20);
  ASSERT_EQ(writer.run("INCR n"), kBlocked);
  while (writer.next_reply() == kBlocked) let_a_piece_through();
  EXPECT_FALSE(loader.session().input.empty());
  expect_whole_snapshot();
}

TEST_F(UnderPressure, AHugeStringIsNeverCopied) {
  run("SETRANGE a 8000000 x");
  start_snapshot();
  const size_t used_before = memory::used_bytes();
  for (const char* command : {"EXPIRE a 100", "RENAME a b", "COPY b c", "MOVE b 1", "SET a 1", "DEL c"}) {
    EXPECT_THAT(run(command), ::testing::AnyOf("1", "+OK"));
    EXPECT_LT(memory::used_bytes(), used_before + kMb) << command;
  }
  expect_whole_snapshot();
}

}  // namespace
}  // namespace rk::test
