#include <atomic>
#include <mutex>
#include <set>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "features/persistence/disk.hpp"
#include "features/persistence/durability.hpp"
#include "redkite/base/memory/memory.hpp"
#include "unit/features/persistence/support.hpp"

namespace rk::test {
namespace {

namespace fs = std::filesystem;

// Knows what a power cut would leave: each file as it was last synced, under the names that each folder had
// when it was last synced, or under those that it has now.
class PowerCuts {
 public:
  struct Remains {
    Files files;
    int64_t acknowledged;
    auto operator<=>(const Remains&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm.
  };

  void attach(Disk& disk) {
    disk.sync = [this](int fd) {
      const std::lock_guard lock(mutex_);
      const fs::path path = fs::read_symlink(fmt::format("/proc/self/fd/{}", fd));
      note_remains();
      if (is_directory(path)) {
        synced_names_[path] = names_in(path);
      } else {
        synced_bytes_[identity_of(path)] = read_file(path);
      }
      note_remains();
      return 0;
    };
  }

  void acknowledge(int64_t value) {
    const std::lock_guard lock(mutex_);
    acknowledged_ = value;
    note_remains();
  }

  std::set<Remains> remains;

 private:
  using Names = std::map<fs::path, ino_t>;

  // A link to each file keeps its number from being used again.
  ino_t identity_of(const fs::path& path) const {
    struct stat facts {};
    stat(path.c_str(), &facts);
    std::error_code linked_already;
    fs::create_hard_link(path, root_ / fmt::format("pin-{}", facts.st_ino), linked_already);
    return facts.st_ino;
  }

  Names names_in(const fs::path& folder) const {
    Names names;
    for (const auto& file : fs::directory_iterator(folder)) {
      if (!file.path().filename().string().starts_with("pin-")) names[file.path()] = identity_of(file.path());
    }
    return names;
  }

  void collect(const fs::path& folder, bool synced_names_only, Files& files) {
    for (const auto& [path, identity] : synced_names_only ? synced_names_[folder] : names_in(folder)) {
      if (is_directory(path)) {
        collect(path, synced_names_only, files);
      } else {
        files[path.lexically_relative(root_)] = synced_bytes_[identity];
      }
    }
  }

  void note_remains() {
    for (const bool synced_names_only : {true, false}) {
      Files files;
      collect(root_, synced_names_only, files);
      remains.insert({files, acknowledged_});
    }
  }

  std::mutex mutex_;
  const fs::path root_ = fs::current_path();
  std::map<fs::path, Names> synced_names_;
  std::map<ino_t, std::string> synced_bytes_;
  int64_t acknowledged_ = 0;
};

int64_t count_up(TestEngine& server) {
  for (const char* line : {"MULTI", "INCR a", "INCR b"}) server.run(line);
  return std::stol(server.run("EXEC").substr(1));
}

void expect_nothing_lost(const PowerCuts& cuts, const std::string& settings) {
  EXPECT_GT(cuts.remains.size(), 10);
  for (const auto& [files, acknowledged] : cuts.remains) {
    const ScratchFolder folder(files);
    StartedEngine server(settings);
    server.engine.feature<Disk>().sync = [](int) { return 0; };
    const std::string a = server.start().run("INCRBY a 0");
    ASSERT_GE(std::stol(a), acknowledged);
    ASSERT_EQ(server.run("INCRBY b 0"), a);
  }
}

TEST(PowerCut, LosesNoAcknowledgedWriteUnderAlways) {
  const std::string settings = "--appendonly yes --appendfsync always";
  const ScratchFolder folder;
  PowerCuts cuts;
  {
    StartedEngine server(settings);
    cuts.attach(server.engine.feature<Disk>());
    server.start();
    for (int i = 0; i < 12; ++i) {
      if (i % 4 == 1) server.run("BGREWRITEAOF");
      if (i % 4 == 3) server.await("aof_rewrite_in_progress:0");
      cuts.acknowledge(count_up(server));
    }
  }
  expect_nothing_lost(cuts, settings);
}

TEST(PowerCut, LosesNothingThatWaitaofConfirmed) {
  const ScratchFolder folder;
  PowerCuts cuts;
  {
    StartedEngine server;
    cuts.attach(server.engine.feature<Disk>());
    server.start().run("CONFIG SET appendonly yes");
    for (int i = 0; i < 6; ++i) {
      const int64_t value = count_up(server);
      if (i == 3) server.run("BGREWRITEAOF");
      Client& waiter = server.connect();
      waiter.session().last_write_offset = server.engine.journal.offset();
      std::string reply = waiter.run("WAITAOF 1 0 0");
      for (; reply == kBlocked; reply = waiter.next_reply()) server.advance(1);
      ASSERT_EQ(reply, "[1, 0]");
      cuts.acknowledge(value);
    }
  }
  expect_nothing_lost(cuts, "--appendonly yes");
}

TEST(PowerCut, LeavesTheOldSnapshotOrTheNew) {
  const ScratchFolder folder;
  PowerCuts cuts;
  {
    StartedEngine server;
    cuts.attach(server.engine.feature<Disk>());
    server.start();
    for (const char* save : {"SAVE", "BGSAVE", "SAVE", "BGSAVE"}) {
      const int64_t value = count_up(server);
      server.run(save);
      server.await("rdb_changes_since_last_save:0");
      cuts.acknowledge(value);
    }
  }
  expect_nothing_lost(cuts, "");
}

class FullDisk : public ::testing::TestWithParam<std::string> {
 protected:
  FullDisk() {
    server.engine.feature<Disk>().write = [this](int fd, std::string_view bytes) -> ssize_t {
      const size_t size = std::min<size_t>(bytes.size(), room);
      room -= size;
      errno = ENOSPC;
      return size == 0 ? -1 : write(fd, bytes.data(), size);
    };
    server.engine.feature<Disk>().sync = [this](int) { return errno = EIO, syncs_fail ? -1 : 0; };
    server.start().run("SET a 1");
  }

  ScratchFolder folder;
  std::atomic<size_t> room = SIZE_MAX;
  std::atomic<bool> syncs_fail = false;
  StartedEngine server{"--appendonly yes --appendfsync " + GetParam()};
};

TEST_P(FullDisk, RefusesWritesServesReadsAndRecovers) {
  Client& writer = server.connect();
  room = 10;
  EXPECT_EQ(writer.run("SET b 2"), kBlocked);
  EXPECT_EQ(server.connect().run("SET c 3"),
            "-MISCONF Errors writing to the AOF file: No space left on device");
  EXPECT_EQ(server.connect().run("GET a"), "\"1\"");
  server.connect().run("BGREWRITEAOF");
  server.await("aof_last_bgrewrite_status:err");
  EXPECT_THAT(server.connect().run("SHUTDOWN"), StartsWith("-ERR Errors trying to SHUTDOWN"));

  room = SIZE_MAX;
  server.await("aof_last_write_status:ok");
  EXPECT_EQ(writer.next_reply(), "+OK");
  EXPECT_EQ(server.run("SET d 4"), "+OK");
  EXPECT_EQ(StartedEngine("--appendonly yes").start().run("MGET a b c d"), R"(["1", "2", nil, "4"])");
}

TEST_P(FullDisk, BytesThatWaitForTheFileAreNotData) {
  constexpr size_t kMegabyte = size_t{1} << 20;
  const std::vector<std::string> set = {"SET", "b", std::string(8 * kMegabyte, 'x')};
  server.stop_recording();
  Client& writer = server.connect();
  const size_t before = memory::data_bytes();
  room = 10;
  writer.run("MULTI");
  writer.run_words(set);
  writer.run("DEL b");
  EXPECT_EQ(writer.run("EXEC"), kBlocked);
  server.advance(200);
  EXPECT_GT(server.engine.feature<Durability>().unwritten_bytes, 7 * kMegabyte);
  EXPECT_LT(memory::data_bytes(), before + kMegabyte);
}

TEST_P(FullDisk, AFailedSaveKeepsTheOldFileAndStopsWritesUntilOneSucceeds) {
  server.run("CONFIG SET appendonly no save '3600 1'");
  server.run("SAVE");
  const std::string saved = read_file("dump.rdb");
  room = 10;
  EXPECT_EQ(server.run("SAVE"), "-ERR");
  server.run("BGSAVE");
  server.await("rdb_last_bgsave_status:err");
  EXPECT_THAT(server.run("SET b 2"), StartsWith("-MISCONF"));
  EXPECT_EQ(server.run("GET a"), "\"1\"");
  EXPECT_EQ(read_file("dump.rdb"), saved);
  EXPECT_EQ(std::distance(fs::directory_iterator("."), {}), 2);

  room = SIZE_MAX;
  server.advance(5000);
  server.await("rdb_last_bgsave_status:ok");
  EXPECT_EQ(server.run("SET b 2"), "+OK");
}

TEST_P(FullDisk, AFailedSyncIsMadeGoodByARewrite) {
  server.run("CONFIG SET appendfsync always");
  Client& writer = server.connect();
  syncs_fail = true;
  EXPECT_EQ(writer.run("SET b 2"), kBlocked);
  EXPECT_THAT(server.connect().run("SET c 3"), StartsWith("-MISCONF"));
  server.await("aof_last_bgrewrite_status:err");

  syncs_fail = false;
  server.await("aof_last_write_status:ok");
  EXPECT_EQ(writer.next_reply(), "+OK");
  EXPECT_FALSE(fs::exists("appendonlydir/appendonly.aof.1.incr.aof"));
  EXPECT_EQ(StartedEngine("--appendonly yes").start().run("MGET a b c"), R"(["1", "2", nil])");
}

INSTANTIATE_TEST_SUITE_P(Policies, FullDisk, ::testing::Values("always", "everysec", "no"));

}  // namespace
}  // namespace rk::test
