#include "features/persistence/disk.hpp"
#include "unit/features/persistence/support.hpp"

namespace rk::test {
namespace {

namespace fs = std::filesystem;

TEST(Start, ClientsGetLoadingUntilTheDataIsInPlace) {
  const ScratchFolder folder;
  StartedEngine first("--rdbcompression no");
  for (int i = 0; i < 20; ++i) first.run("SETRANGE k" + std::to_string(i) + " 1000000 x");
  ASSERT_EQ(first.run("SAVE"), "+OK");

  StartedEngine server;
  server.engine.hooks.start();
  for (const char* line : {"PING", "GET k0", "SET k0 new", "SAVE"})
    EXPECT_THAT(server.run(line), StartsWith("-LOADING")) << line;
  EXPECT_THAT(server.run("INFO persistence"), HasSubstr("loading:1"));
  server.await("\nloading:0");
  EXPECT_EQ(server.run("DBSIZE"), "20");
  EXPECT_EQ(server.run("STRLEN k0"), "1000001");
}

TEST(Start, RemovesOnlyTheTemporaryFilesOfKilledSaves) {
  const Files abandoned = {{"temp-0-dump.rdb", "x"}, {"appendonlydir/temp-0-appendonly.aof.2.base.rdb", "x"}};
  const Files foreign = {{"temp-0-other.rdb", "x"}, {"temp-0.rdb", "x"}, {"temp-my-dump.rdb", "x"}};
  Files files = abandoned;
  files.insert(foreign.begin(), foreign.end());
  const ScratchFolder folder(files);

  StartedEngine server;
  Replacement neighbours_save(server.engine.feature<Disk>(), fs::absolute("dump.rdb"));
  server.start();
  for (const auto& [path, bytes] : abandoned) EXPECT_FALSE(fs::exists(path)) << path;
  for (const auto& [path, bytes] : foreign) EXPECT_TRUE(fs::exists(path)) << path;
  EXPECT_NO_THROW(neighbours_save.commit());
}

TEST(Start, AnAofLoadsWhateverCommandsAreRenamed) {
  const ScratchFolder folder;
  {
    StartedEngine server("--appendonly yes --rename-command DEL zap");
    server.start().run("MSET deleted 1 expired 1 kept 1");
    server.run("zap deleted");
    server.run("PEXPIRE expired 1");
    server.advance(20);
  }
  for (const std::string renaming : {"", "--rename-command DEL zap", "--rename-command DEL other"})
    EXPECT_EQ(StartedEngine("--appendonly yes " + renaming).start().run("DBSIZE"), "1") << renaming;
}

}  // namespace
}  // namespace rk::test
