#include "support.hpp"

namespace rk {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using testing::Pair;

class ConfigAccess : public ConfigTest {
 protected:
  NamedValues matching(const std::vector<std::string_view>& patterns) {
    return config_get(*config, patterns);
  }
};

TEST_F(ConfigAccess, EveryNameLeadsToItsOwnSettingWhichReadsBackWhatItPrints) {
  for (AnySetting* setting : config->all()) {
    EXPECT_EQ(config->find(setting->name()), setting) << setting->name();
    const std::string printed = setting->print();
    EXPECT_EQ(setting->parse(printed), std::nullopt) << setting->name();
    EXPECT_EQ(setting->print(), printed) << setting->name();
  }
}

TEST_F(ConfigAccess, GetShowsEachMatchingNameOnce) {
  EXPECT_THAT(matching({"MaxMemory"}), ElementsAre(Pair("MaxMemory", "0")));
  EXPECT_THAT(matching({"LUA-T*", "lua-time-limit", "busy*"}),
              ElementsAre(Pair("lua-time-limit", "5000"), Pair("busy-reply-threshold", "5000")));
  EXPECT_THAT(matching({"nonesuch", "key-load*"}), IsEmpty());
  EXPECT_EQ(get("key-load-delay"), "0");
}

TEST_F(ConfigAccess, ValuesReadAsTheirTypes) {
  ASSERT_EQ(set({"maxmemory",
                 "2GB",
                 "repl-backlog-size",
                 "2k",
                 "maxmemory-clients",
                 "10%",
                 "maxmemory-policy",
                 "Volatile-LFU",
                 "appendfsync",
                 "always",
                 "hz",
                 "9000",
                 "bind",
                 "* -::1",
                 "notify-keyspace-events",
                 "xE",
                 "client-output-buffer-limit",
                 "replica 2mb 1mb 5",
                 "shutdown-on-sigint",
                 "now nosave"}),
            "OK");
  EXPECT_EQ(*config->maxmemory, 2LL << 30);
  EXPECT_EQ(*config->repl_backlog_size, 2000);
  EXPECT_EQ(config->maxmemory_clients->bytes(5000), 500);
  EXPECT_EQ(*config->maxmemory_policy, (EvictionPolicy{EvictionPolicy::Order::kLfu, true}));
  EXPECT_EQ(*config->appendfsync, AppendFsync::kAlways);
  EXPECT_EQ(*config->hz, 500);
  EXPECT_EQ(config->bind->at(0).host, "0.0.0.0");
  EXPECT_TRUE(config->bind->at(1).optional);
  EXPECT_EQ(*config->notify_keyspace_events, kExpiredEvents | kKeyeventChannel);
  EXPECT_EQ(config->client_output_buffer_limit->of(ClientClass::kReplica).soft_bytes, 1 << 20);
  EXPECT_EQ(config->client_output_buffer_limit->of(ClientClass::kPubsub).soft_seconds, 60);
  EXPECT_EQ(get("shutdown-on-sigint"), "nosave now");
}

TEST_F(ConfigAccess, BadValuesChangeNothing) {
  const std::pair<const char*, const char*> bad_values[] = {
      {"maxmemory", "1.5gb"},
      {"maxmemory", "-1"},
      {"maxmemory", "1tb"},
      {"maxmemory", "101%"},
      {"timeout", "1kb"},
      {"timeout", "-1"},
      {"appendonly", "true"},
      {"appendfsync", "never"},
      {"save", "60"},
      {"save", "0 1"},
      {"maxmemory-clients", "101%"},
      {"notify-keyspace-events", "E!"},
      {"tls-protocols", "SSLv3"},
      {"client-output-buffer-limit", "normal 1 1 1 master 1 1 1"},
      {"shutdown-on-sigint", "save nosave"},
      {"latency-tracking-info-percentiles", "50 nan"},
      {"activedefrag", "1"},
      {"locale-collate", "sv_SE.UTF-8"}};
  for (const auto& [name, value] : bad_values) {
    const std::string before = config->find(name)->print();
    EXPECT_NE(set({"maxclients", "5", name, value}), "OK") << name;
    EXPECT_EQ(config->find(name)->print(), before) << name;
    EXPECT_EQ(*config->maxclients, 10000);
  }
}

TEST_F(ConfigAccess, SetGivesRedisErrors) {
  EXPECT_EQ(set({"hz", "x", "foo", "1"}), "Unknown option or number of arguments for CONFIG SET - 'foo'");
  EXPECT_EQ(
      set({"Hz", "x"}),
      "CONFIG SET failed (possibly related to argument 'hz') - argument couldn't be parsed into an integer");
  EXPECT_THAT(set({"hz", "1", "HZ", "2"}), EndsWith("'HZ') - duplicate parameter"));
  EXPECT_THAT(set({"databases", "1"}), EndsWith("can't set immutable config"));
  EXPECT_EQ(set({"hz", "1", "port"}), "syntax error");
}

TEST_F(ConfigAccess, ProtectedSettingsNeedPermission) {
  EXPECT_THAT(set({"dbfilename", "a.rdb"}), EndsWith("can't set protected config"));
  config->enable_protected_configs.set(Access::kLocal);
  EXPECT_THAT(set({"dbfilename", "a.rdb"}, false), EndsWith("can't set protected config"));
  EXPECT_EQ(set({"dbfilename", "a.rdb"}), "OK");
  EXPECT_THAT(set({"dir", "/", "dbfilename", "../a"}),
              EndsWith("- dbfilename can't be a path, just a filename"));
  EXPECT_EQ(std::filesystem::current_path(), folder);
}

TEST_F(ConfigAccess, AFailedStepUndoesTheWholeCall) {
  std::vector<int64_t> applied;
  config->maxmemory.on_change([&] {
    applied.push_back(*config->maxmemory);
    return SettingError();
  });
  config->port.on_change([&] { return *config->port == 1 ? SettingError("in use") : SettingError(); });

  EXPECT_THAT(set({"maxmemory", "7", "port", "1"}), EndsWith("'port') - in use"));
  EXPECT_THAT(applied, ElementsAre(7, 0));
  EXPECT_EQ(*config->port, 6379);
}

TEST_F(ConfigAccess, TheSameValueRunsStepsOnlyToRereadAFile) {
  int runs = 0;
  const auto count = [&] {
    ++runs;
    return SettingError();
  };
  config->port.on_change(count);
  config->tls_cert_file.on_change(count);
  set({"port", "6379"});
  EXPECT_EQ(runs, 0);
  set({"tls-cert-file", ""});
  EXPECT_EQ(runs, 1);
}

}  // namespace
}  // namespace rk
