#include <fmt/format.h>

#include "unit/features/persistence/support.hpp"

namespace rk::test {
namespace {

const std::string kAofOn = "--appendonly yes";
const std::string kIncrement = "appendonlydir/appendonly.aof.1.incr.aof";

std::string resp(std::initializer_list<std::string_view> words) {
  Buffer bytes;
  write_command(bytes, words);
  return std::string(bytes.view());
}

Files aof_of(const std::string& commands) {
  return {{"appendonlydir/appendonly.aof.manifest", "file appendonly.aof.1.incr.aof seq 1 type i\n"},
          {kIncrement, commands}};
}

std::string refusal() {
  try {
    StartedEngine(kAofOn).start();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "it started";
}

class AofProperty : public ::testing::TestWithParam<unsigned> {};

TEST_P(AofProperty, ReplayGivesTheSameData) {
  const ScratchFolder folder;
  StartedEngine server("--appendonly yes --appendfsync no --aof-timestamp-enabled yes");
  RandomCommands commands(GetParam());
  commands.fill(server.start());
  for (int i = 0; i < 1500; ++i) {
    commands.run_one(server);
    if (commands.below(600) == 0) server.run("BGREWRITEAOF");
  }
  server.await("aof_rewrite_in_progress:0");

  // Being seen, and the counts of a read, are a consumer's bookkeeping, which the journal does not carry.
  StartedEngine restarted(kAofOn);
  restarted.start();
  EXPECT_EQ(restarted.run("DEBUG DIGEST"), server.run("DEBUG DIGEST"));
  const auto without_groups = [](Engine& engine) {
    auto content = content_of(engine);
    std::erase_if(content, [](const auto& key) { return key.first.ends_with("stream0"); });
    return content;
  };
  EXPECT_EQ(without_groups(restarted.engine), without_groups(server.engine));
  server.run("SELECT 0");
  EXPECT_EQ(restarted.run("XPENDING stream0 g"), server.run("XPENDING stream0 g"));
}

INSTANTIATE_TEST_SUITE_P(Seeds, AofProperty, ::testing::Range(0U, 8U));

TEST(Aof, ATailTornAtAnyByteIsCutBackAndLaterWritesSurvive) {
  const std::string kept = resp({"SET", "a", "1"});
  const std::string torn = resp({"MULTI"}) + resp({"INCR", "a"}) + "#TS:1\r\n" + resp({"EXEC"});
  for (size_t size = 1; size < torn.size(); ++size) {
    const ScratchFolder folder(aof_of(kept + torn.substr(0, size) + std::string(size % 2 * 100, '\0')));
    {
      StartedEngine server(kAofOn);
      server.start();
      ASSERT_EQ(read_file(kIncrement), kept);
      server.run("SET b 2");
    }
    ASSERT_EQ(StartedEngine(kAofOn).start().run("MGET a b"), R"(["1", "2"])");
  }
}

TEST(Aof, DamageIsRefusedByOffsetAndLeftAlone) {
  const std::string good = resp({"SET", "a", "1"});
  for (const std::string& damage : {
           std::string("SET b 2\r\n"),
           std::string("*2\r\n$3\r\nDEL\r\n$99999\r\nb\r\n"),
           std::string("*2\r\n$3\r\nDEL\r\n$1\r\nbxx"),
           std::string("*2\r\n+3\r\n"),
           std::string(10, '\0'),
           resp({"SEX", "b", "2"}),
           resp({"SET", "b"}),
           resp({"SELECT", "16"}),
           resp({"SET", "b", "2", "SOON"}),
           resp({"EXEC"}),
       }) {
    const std::string commands = fmt::format("{0}{1}{0}", good, damage);
    const ScratchFolder folder(aof_of(commands));
    EXPECT_THAT(refusal(), HasSubstr(fmt::format("{}: offset {}: ", kIncrement, good.size()))) << damage;
    EXPECT_EQ(read_file(kIncrement), commands);
  }
}

TEST(Aof, ADamagedTailUnderTheLimitIsSetAsideWithItsTransaction) {
  const std::string kept = resp({"SET", "a", "1"});
  const std::string tail = resp({"MULTI"}) + resp({"INCR", "a"}) + "garbage\r\n" + resp({"EXEC"});
  const auto settings = [](size_t limit) {
    return fmt::format("{} --aof-load-truncated no --aof-load-corrupt-tail-max-size {}", kAofOn, limit);
  };
  const ScratchFolder folder(aof_of(kept + tail));
  EXPECT_THROW(StartedEngine(settings(tail.size())).start(), std::runtime_error);
  EXPECT_EQ(read_file(kIncrement), kept + tail);

  StartedEngine(settings(tail.size() + 1)).start().run("SET b 2");
  EXPECT_EQ(read_file(kIncrement + ".not-loaded-1"), tail);
  EXPECT_EQ(StartedEngine(kAofOn).start().run("MGET a b"), R"(["1", "2"])");
}

TEST(Aof, NoLimitOnDamageExcusesAnUnknownCommandOrAnEarlierFile) {
  const std::string lenient = kAofOn + " --aof-load-corrupt-tail-max-size 1mb";
  Files damaged_base = aof_of(resp({"SET", "a", "1"}));
  damaged_base["appendonlydir/base"] = "garbage";
  damaged_base["appendonlydir/appendonly.aof.manifest"] += "file base seq 1 type b\n";
  for (const Files& files : {aof_of(resp({"GRAPH.QUERY", "k", "1", "1"})), damaged_base}) {
    const ScratchFolder folder(files);
    EXPECT_THROW(StartedEngine(lenient).start(), std::runtime_error);
  }
}

TEST(Aof, CommandsThatMissAnUnloggedWriteAreSkipped) {
  const ScratchFolder folder(aof_of(resp({"SET", "a", "1"}) + resp({"LPUSH", "a", "x"}) + resp({"MULTI"}) +
                                    resp({"RENAME", "unlogged", "b"}) + resp({"SET", "c", "2"}) +
                                    resp({"EXEC"}) + resp({"LSET", "unlogged", "0", "x"}) +
                                    resp({"INCR", "c"})));
  EXPECT_EQ(StartedEngine(kAofOn).start().run("MGET a b c"), R"(["1", nil, "3"])");
}

TEST(Aof, ASkippedCommandDoesNotHideDamageInItsTransaction) {
  const ScratchFolder folder(
      aof_of(resp({"MULTI"}) + resp({"SELECT", "16"}) + resp({"RENAME", "unlogged", "b"}) + resp({"EXEC"})));
  EXPECT_THAT(refusal(), HasSubstr("DB index is out of range"));
}

TEST(Aof, OnlyTheLastFileMayBeTorn) {
  Files files = aof_of(resp({"SET", "a", "1"}));
  files["appendonlydir/base"] = "*3\r\n";
  files["appendonlydir/appendonly.aof.manifest"] += "# By hand.\r\nseq 1 type b file \"base\"";
  const ScratchFolder folder(files);
  EXPECT_THAT(refusal(), HasSubstr("base: offset 0: it ends inside a command"));
}

TEST(Aof, MissingFilesAreRefused) {
  for (const auto& [missing, bytes] : aof_of("")) {
    Files files = aof_of(resp({"SET", "a", "1"}));
    files.erase(missing);
    const ScratchFolder folder(files);
    EXPECT_THAT(refusal(), HasSubstr(missing.string()));
  }
}

TEST(Aof, ASingleFileMovesIntoTheFolder) {
  const ScratchFolder folder(Files{{"appendonly.aof", resp({"SET", "a", "1"})}});
  StartedEngine(kAofOn).start().run("SET b 2");
  EXPECT_FALSE(std::filesystem::exists("appendonly.aof"));
  EXPECT_EQ(StartedEngine(kAofOn).start().run("MGET a b"), R"(["1", "2"])");
}

TEST(Aof, NothingExpiresDuringReplay) {
  const ScratchFolder folder(aof_of(resp({"SET", "a", "1", "PXAT", "5"}) + resp({"PERSIST", "a"})));
  EXPECT_EQ(StartedEngine(kAofOn).start().run("GET a"), "\"1\"");
}

TEST(Aof, RewritesItselfWhenItHasGrown) {
  const ScratchFolder folder;
  StartedEngine server("--appendonly yes --auto-aof-rewrite-min-size 10kb");
  server.start();
  for (int i = 0; i < 1000; ++i) server.run("INCR n");
  server.await("aof_rewrites:1");
  server.await("aof_rewrite_in_progress:0");
  EXPECT_FALSE(std::filesystem::exists(kIncrement));
  EXPECT_EQ(StartedEngine(kAofOn).start().run("GET n"), "\"1000\"");
}

}  // namespace
}  // namespace rk::test
