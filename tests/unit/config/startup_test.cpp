#include "support.hpp"

namespace rk {
namespace {

using namespace std::string_view_literals;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

class ConfigStartup : public ConfigTest {
 protected:
  std::string refusal(const std::vector<const char*>& arguments) {
    try {
      start(arguments);
    } catch (const ConfigError& error) {
      return error.what();
    }
    return "started";
  }

  std::string refusal_of(std::string_view text) {
    write("redis.conf", text);
    return refusal({"redis.conf"});
  }
};

TEST_F(ConfigStartup, ReadsFilesAsPeopleSaveThem) {
  start_with(
      "\xEF\xBB\xBF# it's old\r\n\r\n\tMaxMemory  1G \r\n# note\rAppendOnly YES\nslave-priority 5\n"
      "requirepass \"a b#\\x31\"\nprimaryauth #x\nunixsocketperm 770\nhz 5\nhz 20");
  EXPECT_EQ(*config->maxmemory, 1'000'000'000);
  EXPECT_TRUE(*config->appendonly);
  EXPECT_EQ(*config->replica_priority, 5);
  EXPECT_EQ(*config->requirepass, "a b#1");
  EXPECT_EQ(*config->masterauth, "#x");
  EXPECT_EQ(*config->unixsocketperm, 0770);
  EXPECT_EQ(*config->hz, 20);
}

TEST_F(ConfigStartup, SaveLinesAddUpUntilCleared) {
  write("redis.conf", "save 900 1\nsave \"300 10\"\n");
  start({"redis.conf", "--save", "5", "6"});
  EXPECT_EQ(get("save"), "900 1 300 10 5 6");
  start({"redis.conf", "--save", "--port", "1"});
  EXPECT_EQ(get("save"), "");
  start_with("save 1 1\nsave ''\nsave 2 2");
  EXPECT_EQ(get("save"), "2 2");
}

TEST_F(ConfigStartup, IncludesStartFromTheWorkingDirectoryInNameOrder) {
  std::filesystem::create_directory("data");
  write("data/a.conf", "port 1\nsave 1 1\ntimeout 3");
  write("data/b.conf", "port 2");
  start_with("dir data\ninclude none/*\ninclude *.conf\nsave 2 2\nsave 3 3\n");
  EXPECT_EQ(*config->port, 2);
  EXPECT_EQ(*config->timeout, 3);
  EXPECT_EQ(get("save"), "2 2 3 3");
  EXPECT_EQ(get("dir"), folder / "data");
  EXPECT_EQ(config->file, folder / "redis.conf");
}

TEST_F(ConfigStartup, CollectsUsersAndRenamedCommands) {
  start_with("rename-command KEYS ''\nuser bob on #abc\n");
  EXPECT_THAT(config->renamed_commands.at(0).words, ElementsAre("KEYS", ""));
  EXPECT_THAT(config->users.at(0).words, ElementsAre("bob", "on", "#abc"));
  EXPECT_EQ(config->users.at(0).origin, "redis.conf:2");
}

TEST_F(ConfigStartup, NamesIgnoredDirectivesInOneLine) {
  EXPECT_THAT(start_with("io-threads 4\nport 1\nactivedefrag yes\ncluster-enabled no\nio-threads 2").notes,
              ElementsAre(EndsWith(": activedefrag, io-threads")));
  EXPECT_EQ(get("io-threads"), "2");
}

TEST_F(ConfigStartup, ErrorsNameTheFileLineAndCause) {
  EXPECT_EQ(refusal_of("\r\nmaxmemroy 1"),
            R"(redis.conf:2: unknown directive "maxmemroy"; the nearest is "maxmemory")");
  EXPECT_EQ(refusal_of("appendonly true"),
            R"(redis.conf:1: appendonly "true": argument must be 'yes' or 'no')");
  EXPECT_THAT(refusal_of("loadmodule a.so"), HasSubstr(R"(redis.conf:1: loadmodule "a.so": redkite cannot)"));
  EXPECT_THAT(refusal_of("rdma-port 6380"), HasSubstr("does not have RDMA"));
  EXPECT_THAT(refusal_of("bind ::1 # local"), HasSubstr("a comment needs a line of its own"));
  EXPECT_THAT(refusal_of("dir missing"), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of("include missing"), HasSubstr("redis.conf:1: cannot read \"missing\""));
  EXPECT_THAT(refusal_of("include redis.conf"), HasSubstr("include itself"));
  EXPECT_THAT(refusal_of("\xFF\xFEp\0o\0"sv), HasSubstr("UTF-16"));
  EXPECT_EQ(refusal({"."}), "command line: cannot read \".\": Is a directory");
}

TEST_F(ConfigStartup, ErrorsHoldNoPassword) {
  for (const char* line :
       {"requirepass=secret", "requirepass my secret", "requirepass \"secret", "requirpass secret"}) {
    EXPECT_THAT(refusal_of(line), AllOf(HasSubstr("redis.conf:1"), Not(HasSubstr("secret"))));
  }
}

TEST_F(ConfigStartup, ArgumentsWinOverTheFile) {
  write("redis.conf", "port 1\nmasterauth x");
  start({"redis.conf", "--port", "2", "--maxmemory 1mb", "--requirepass", "--a b", "--masterauth", "",
         "--bind", "127.0.0.1", "-::1", "--replicaof", "localhost 7"});
  EXPECT_EQ(*config->port, 2);
  EXPECT_EQ(*config->maxmemory, 1 << 20);
  EXPECT_EQ(*config->requirepass, "--a b");
  EXPECT_EQ(*config->masterauth, "");
  EXPECT_EQ(get("bind"), "127.0.0.1 -::1");
  EXPECT_EQ(*config->replicaof, (PrimaryAddress{"localhost", 7}));
}

TEST_F(ConfigStartup, StandardInputComesBetweenFileAndArguments) {
  write("redis.conf", "port 1\ntimeout 1");
  write("input", "port 2\ntimeout 2");
  ASSERT_NE(freopen("input", "r", stdin), nullptr);
  start({"redis.conf", "--port", "3", "-"});
  EXPECT_EQ(*config->port, 3);
  EXPECT_EQ(*config->timeout, 2);
}

TEST_F(ConfigStartup, RefusesBadArguments) {
  EXPECT_EQ(refusal({"--port=1"}), "command line: port: put a space before the value, not '='");
  EXPECT_EQ(refusal({"--requirepass"}),
            "command line: requirepass takes 1 value, not 0 (is a variable not set?)");
  EXPECT_THAT(refusal({"-p", "1"}), HasSubstr("expected --name value"));
  EXPECT_THAT(refusal({"--sentinel"}), HasSubstr("Sentinel"));
  EXPECT_THAT(refusal({"--check"}), HasSubstr("PATH"));
}

TEST_F(ConfigStartup, NothingMayBeSpeltInManyWays) {
  const std::vector<std::vector<const char*>> spellings = {
      {"--save"},      {"--save", ""}, {"--save", " "},    {"--save", "\"\""},    {"--save", "''"},
      {"--save \"\""}, {"--save ''"},  {"--save", "", ""}, {"", "", "--save", ""}};
  for (const auto& arguments : spellings) {
    start(arguments);
    EXPECT_EQ(get("save"), "");
  }
  start({"--logfile", "''", "--replicaof", "", "", "--appendonly", "yes", "", "--maxmemory-clients", "mb"});
  EXPECT_EQ(*config->logfile, "");
  EXPECT_FALSE(config->replicaof->has_value());
  EXPECT_TRUE(*config->appendonly);
  start_with("latency-tracking-info-percentiles\nclient-output-buffer-limit");
  EXPECT_EQ(get("latency-tracking-info-percentiles"), "");
  EXPECT_THAT(start({"--dbfilename", ""}).warnings, ElementsAre(HasSubstr("stays dump.rdb")));
  EXPECT_EQ(get("dbfilename"), "dump.rdb");
}

TEST_F(ConfigStartup, AnUnsetVariableNeverTakesAwayAPasswordOrAPrimary) {
  EXPECT_THAT(refusal({"--requirepass", "--appendonly", "yes"}), EndsWith("(is a variable not set?)"));
  EXPECT_THAT(refusal({"--appendonly", ""}), EndsWith("(is a variable not set?)"));
  EXPECT_THAT(refusal_of("replicaof"), EndsWith("(is a variable not set?)"));
  EXPECT_THAT(refusal({"--replicaof", "", "6379"}), HasSubstr("replicaof"));
  start({"--requirepass", "''"});
  EXPECT_EQ(*config->requirepass, "''");
}

TEST_F(ConfigStartup, BundledModulesArePassedOver) {
  const Startup startup = start_with(
      "loadmodule ./modules/redisbloom/redisbloom.so CF_MAX_EXPANSIONS 4\n"
      "loadmodule /opt/redis-stack/lib/redisearch.so MAXSEARCHRESULTS 10000\n"
      "loadmodule /usr/lib/libredistimeseries.dylib\nloadmodule rediscompat.so\n"
      "search-io-threads 4\n");
  EXPECT_THAT(startup.warnings, IsEmpty());
  EXPECT_THAT(startup.notes, ElementsAre(EndsWith(": search-io-threads")));
  for (const char* path : {"/lib/redisgears.so", "rejson/other.so", "lib", ""})
    EXPECT_THAT(refusal({"--loadmodule", path}), HasSubstr(std::string("loadmodule \"") + path));
}

TEST_F(ConfigStartup, AMisspeltTlsSettingIsNotTakenForAModules) {
  EXPECT_THAT(refusal_of("ts-replication yes"), EndsWith(R"(the nearest is "tls-replication")"));
}

TEST_F(ConfigStartup, TakesTheSettingsOfNewerServersUnlessTheyAskForSomething) {
  EXPECT_EQ(refusal_of("hash-min-template-entries 0\nbackupdirname backupdir\npreload-file ''"), "started");
  EXPECT_THAT(refusal_of("tls-expected-peer-name a.example"), HasSubstr("does not have"));
  EXPECT_THAT(refusal_of("preload-file rdb:/backup.rdb"), HasSubstr("does not have"));
}

TEST_F(ConfigStartup, TakesLocalesThatSortByBytes) {
  for (const char* locale : {"C", "POSIX", "C.UTF-8", ""}) {
    start({"--locale-collate", locale});
    EXPECT_EQ(get("locale-collate"), locale);
  }
}

TEST_F(ConfigStartup, SentinelModeSaysWhatToRunInstead) {
  EXPECT_THAT(refusal({"missing.conf", "--sentinel"}), HasSubstr("redis-sentinel"));
  EXPECT_THAT(refusal_of("sentinel monitor main 127.0.0.1 6379 2"), HasSubstr("redis-sentinel"));
}

TEST_F(ConfigStartup, NamesANoBreakSpaceWithoutShowingWhatFollows) {
  EXPECT_THAT(refusal_of("requirepass\u00A0secret"), AllOf(HasSubstr("no-break"), Not(HasSubstr("secret"))));
}

TEST_F(ConfigStartup, OwnOptionsDoNotServe) {
  EXPECT_THAT(start({"--version"}).text, HasSubstr("v=8.8.0"));
  EXPECT_THAT(start({"-h"}).text, HasSubstr("--check"));
  EXPECT_THAT(start({"--settings"}).text, HasSubstr("| `maxmemory` | `auto` | yes |"));
  const Startup check = start({"--check", "dump.rdb"});
  EXPECT_EQ(check.action, Startup::Action::kCheck);
  EXPECT_EQ(check.check_path, "dump.rdb");
  EXPECT_EQ(start({}).action, Startup::Action::kServe);
}

}  // namespace
}  // namespace rk
