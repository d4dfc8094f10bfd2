// Which file a start loads, and what becomes of the other.

#include <fmt/format.h>
#include <unistd.h>

#include "features/persistence/disk.hpp"
#include "unit/features/persistence/support.hpp"

namespace rk::test {
namespace {

namespace fs = std::filesystem;

const std::string kAofAndSaves = "--save 3600 1 --appendonly yes";
const std::string kAofOff = "--save 3600 1 --appendonly no";
const std::string kSetInAof = "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$3\r\naof\r\n";

void await_rewrite(StartedEngine& server) {
  server.await("aof_rewrite_scheduled:0");
  server.await("aof_rewrite_in_progress:0");
}

// It ends like a crash, unless its last command is SHUTDOWN.
void run_server(const std::string& settings, const std::vector<std::string>& lines) {
  StartedEngine server(settings);
  server.start();
  for (const std::string& line : lines) {
    EXPECT_THAT(server.run(line), ::testing::Not(StartsWith("-"))) << line;
    if (line == "SHUTDOWN") return;
    await_rewrite(server);
  }
}

Files files_here() {
  Files files;
  for (const auto& file : fs::recursive_directory_iterator(".")) {
    if (file.is_regular_file()) files[file.path().lexically_normal()] = read_file(file.path());
  }
  return files;
}

// Looks at a copy, since a start may change the folder.
std::string value_after_start(const std::string& settings) {
  const ScratchFolder copy(files_here());
  return StartedEngine(settings).start().run("GET k");
}

void expect_under_both_settings(const std::string& value) {
  EXPECT_EQ(value_after_start(kAofAndSaves), value);
  EXPECT_EQ(value_after_start(kAofOff), value);
}

size_t count_set_aside() {
  return std::ranges::count_if(fs::recursive_directory_iterator("."), [](const auto& file) {
    return file.path().filename().string().find("not-loaded") != std::string::npos;
  });
}

// Two files that say nothing of each other, as Redis leaves them.
Files unrelated_files() {
  return {{"dump.rdb", std::string("REDIS0009\xFE\0\0\1k\4dump\xFF\0\0\0\0\0\0\0\0", 28)},
          {"appendonlydir/appendonly.aof.manifest", "file appendonly.aof.1.incr.aof seq 1 type i\n"},
          {"appendonlydir/appendonly.aof.1.incr.aof", kSetInAof}};
}

TEST(Restart, AnAofThatIsTheOnlyDataIsServedAndLeftAlone) {
  Files in_folder = unrelated_files();
  in_folder.erase("dump.rdb");
  for (const Files& files : {in_folder, Files{{"appendonly.aof", kSetInAof + "*2\r\n"}}}) {
    const ScratchFolder folder(files);
    EXPECT_EQ(StartedEngine(kAofOff).start().run("GET k"), R"("aof")");
    EXPECT_EQ(files_here(), files);
    run_server(kAofOff, {"CONFIG SET appendonly yes"});
    expect_under_both_settings(R"("aof")");
    EXPECT_EQ(count_set_aside(), 0);
  }
}

TEST(Restart, AStaleAofNeverWinsAndIsKept) {
  const ScratchFolder folder;
  run_server(kAofAndSaves, {"SET k old", "SHUTDOWN"});
  run_server(kAofOff, {"SET k new", "SHUTDOWN"});
  expect_under_both_settings(R"("new")");
  run_server(kAofAndSaves, {});
  expect_under_both_settings(R"("new")");
  EXPECT_THAT(read_file("appendonlydir/appendonlydir.not-loaded-1/appendonly.aof.1.incr.aof"),
              HasSubstr("old"));
}

TEST(Restart, FilesThatSayNothingGoByTheSettingAndTheOtherIsKept) {
  const Files files = unrelated_files();
  {
    const ScratchFolder folder(files);
    EXPECT_EQ(value_after_start(kAofAndSaves), R"("aof")");
    run_server(kAofAndSaves, {"SAVE", "SHUTDOWN"});
    run_server(kAofAndSaves, {"SET k later", "SHUTDOWN"});
    EXPECT_EQ(read_file("dump.rdb.not-loaded-1"), files.at("dump.rdb"));
    EXPECT_EQ(count_set_aside(), 1);
  }
  for (const std::string line : {"CONFIG SET appendonly yes", "BGREWRITEAOF"}) {
    const ScratchFolder folder(files);
    run_server(kAofOff, {line});
    expect_under_both_settings(R"("dump")");
    EXPECT_EQ(read_file("appendonlydir/appendonlydir.not-loaded-1/appendonly.aof.1.incr.aof"), kSetInAof);
  }
}

TEST(Restart, ADamagedAofThatIsNotNeededStopsNothing) {
  Files files = unrelated_files();
  files["appendonlydir/appendonly.aof.manifest"] = "nonsense";
  const ScratchFolder folder(files);
  run_server(kAofOff, {"CONFIG SET appendonly yes"});
  expect_under_both_settings(R"("dump")");
  EXPECT_EQ(read_file("appendonlydir/appendonlydir.not-loaded-1/appendonly.aof.1.incr.aof"), kSetInAof);
}

TEST(Restart, AnEarlierBackupPutInPlaceIsLoaded) {
  const ScratchFolder folder;
  run_server(kAofAndSaves, {"SET k 1", "SAVE"});
  fs::copy_file("dump.rdb", "backup.rdb");
  run_server(kAofAndSaves, {"SET k 2", "SHUTDOWN"});
  fs::rename("backup.rdb", "dump.rdb");
  EXPECT_EQ(value_after_start(kAofOff), R"("1")");
}

TEST(Restart, AnIncrementSurvivesTakingTheNameOfARemovedOne) {
  const ScratchFolder folder;
  run_server(kAofAndSaves,
             {"CONFIG SET appendonly no", "BGREWRITEAOF", "CONFIG SET appendonly yes", "SET k new"});
  expect_under_both_settings(R"("new")");
}

TEST(Restart, FlushallOutlastsAnIdleAof) {
  for (const std::string& settings : {kAofOff, std::string()}) {
    const ScratchFolder folder;
    run_server(kAofAndSaves, {"SET k old"});
    run_server(settings, {"FLUSHALL"});
    expect_under_both_settings("nil");
  }
}

TEST(Restart, FlushallOutlastsARewriteWithTheAofOff) {
  const ScratchFolder folder;
  StartedEngine server(kAofOff);
  server.start();
  for (const char* line : {"SET k old", "BGREWRITEAOF", "FLUSHALL"}) server.run(line);
  await_rewrite(server);
  expect_under_both_settings("nil");
}

TEST(Restart, AServerThatSavesNothingDoesNotComeBackToAnOldAof) {
  const ScratchFolder folder;
  run_server(kAofAndSaves, {"SET k old"});
  run_server("", {"SHUTDOWN"});
  EXPECT_EQ(value_after_start(""), R"("old")");
  run_server("", {"DEL k", "SHUTDOWN"});
  EXPECT_EQ(value_after_start(""), "nil");
  EXPECT_EQ(value_after_start(kAofAndSaves), R"("old")");
}

TEST(Restart, ASaveDuringARewriteWithTheAofOffIsNotOutvoted) {
  const ScratchFolder folder;
  StartedEngine server(kAofOff);
  server.start();
  for (const char* line : {"SET k old", "BGREWRITEAOF", "SET k new", "SAVE"}) server.run(line);
  await_rewrite(server);
  expect_under_both_settings(R"("new")");
}

class RestartProperty : public ::testing::TestWithParam<unsigned> {};

// The model is one value: the last that reached any file.
TEST_P(RestartProperty, EveryStartHasTheNewestDataOnDisk) {
  const ScratchFolder folder;
  std::mt19937 random(GetParam());
  std::string on_disk = "nil";
  for (int life = 0; life < 25; ++life) {
    bool logs = random() % 2 == 0;
    StartedEngine server(logs ? kAofAndSaves : kAofOff);
    server.engine.feature<Disk>().sync = [](int) { return 0; };
    ASSERT_EQ(server.start().run("GET k"), on_disk) << life;
    for (unsigned steps = random() % 6; steps > 0; --steps) {
      const std::string set = fmt::format("SET k {}", random());
      const std::string switch_over = logs ? "CONFIG SET appendonly no" : "CONFIG SET appendonly yes";
      const std::vector<std::string> lines = {set,    set,      "DEL k",        "FLUSHALL",
                                              "SAVE", "BGSAVE", "BGREWRITEAOF", switch_over};
      const std::string& line = lines[random() % lines.size()];
      server.run(line);
      server.await("rdb_bgsave_in_progress:0");
      await_rewrite(server);
      if (line == switch_over) logs = !logs;
      if (logs || (line != set && line != "DEL k" && line != switch_over)) on_disk = server.run("GET k");
    }
    if (random() % 2 == 0) continue;
    on_disk = server.run("GET k");
    server.run("SHUTDOWN");
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RestartProperty, ::testing::Range(0U, 8U));

TEST(Restart, AFullDiskServesReadsAndTakesWritesOnceThereIsRoom) {
  const Files files = unrelated_files();
  Files by_redis = files;
  by_redis["appendonlydir/appendonly.aof.manifest"] =
      "file appendonly.aof.1.incr.aof seq 1 type i endoffset 9\n";
  for (const Files& before :
       {by_redis, Files{{"appendonly.aof", kSetInAof}}, Files{*files.find("dump.rdb")}}) {
    const ScratchFolder folder(before);
    std::atomic<bool> full = true;
    StartedEngine server(kAofAndSaves);
    server.engine.feature<Disk>().write = [&full](int fd, std::string_view bytes) -> ssize_t {
      errno = ENOSPC;
      return full ? -1 : write(fd, bytes.data(), bytes.size());
    };
    EXPECT_EQ(server.start().run("EXISTS k"), "1");
    EXPECT_NE(server.connect().run("SET other 1"), "+OK");
    full = false;
    server.await("aof_last_write_status:ok");
    EXPECT_EQ(server.connect().run("SET k later"), "+OK");
    server.advance(200);
    EXPECT_THAT(read_file("appendonlydir/appendonly.aof.manifest"), ::testing::Not(HasSubstr("endoffset")));
    EXPECT_EQ(value_after_start(kAofAndSaves), R"("later")");
  }
}

TEST(Permissions, NewFilesArePrivateAndReplacedOnesKeepTheirMode) {
  const ScratchFolder folder;
  const auto expect_all = [](fs::perms mode) {
    for (const auto& [path, bytes] : files_here()) EXPECT_EQ(fs::status(path).permissions(), mode) << path;
  };
  const fs::perms owner = fs::perms::owner_read | fs::perms::owner_write;
  run_server(kAofAndSaves, {"SET k 1", "SAVE"});
  expect_all(owner);
  EXPECT_EQ(fs::status("appendonlydir").permissions(), fs::perms::owner_all);
  for (const fs::perms mode : {owner | fs::perms::group_read, owner}) {
    for (const auto& [path, bytes] : files_here()) fs::permissions(path, mode);
    run_server(kAofAndSaves, {"SET k 2", "BGREWRITEAOF", "SHUTDOWN"});
    expect_all(mode);
  }
}

TEST(SaveRules, GoByElapsedTimeWhateverTheClockSays) {
  const ScratchFolder folder;
  StartedEngine server("--save 10 1");
  server.start().run("SET k v");
  server.clock.step_ms += 3'600'000;
  server.advance(5000);
  EXPECT_THAT(server.run("INFO persistence"), HasSubstr("rdb_saves:0"));
  server.clock.step_ms -= 7'200'000;
  server.advance(5200);
  EXPECT_THAT(server.run("INFO persistence"), HasSubstr("rdb_saves:1"));
}

}  // namespace
}  // namespace rk::test
