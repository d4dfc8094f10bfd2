#include "conversation/conversation.hpp"
#include "features/acl/login.hpp"

namespace rk::test {
namespace {

using ::testing::Not;

const std::string kNotLoggedIn = "-NOAUTH Authentication required.";

class AccessControl : public Conversation {
 protected:
  Client& connect_as(std::string_view rules) {
    EXPECT_EQ(run(fmt::format("ACL SETUSER u on nopass {}", rules)), "+OK");
    Client& client = connect();
    EXPECT_EQ(client.run("AUTH u any"), "+OK");
    return client;
  }
  static bool is_open(Client& client) { return client.session().closing == Session::Closing::kNo; }
};

TEST(Requirepass, HoldsUntilTheRightPasswordAndAgainAfterReset) {
  TestEngine server("--requirepass secret");
  EXPECT_EQ(server.run("GET k"), kNotLoggedIn);
  EXPECT_THAT(server.run("AUTH secre"), StartsWith("-WRONGPASS"));
  EXPECT_THAT(server.run("HELLO 3 AUTH default Secret"), StartsWith("-WRONGPASS"));
  EXPECT_EQ(server.run("GET k"), kNotLoggedIn);
  EXPECT_EQ(server.run("AUTH secret"), "+OK");
  EXPECT_EQ(server.run("GET k"), "nil");
  server.run("RESET");
  EXPECT_EQ(server.run("GET k"), kNotLoggedIn);
}

TEST_F(AccessControl, AClientThatShowedNoPasswordGetsByOnlyWhileNoneIsNeeded) {
  run("CONFIG SET requirepass one");
  Client& late = connect();
  EXPECT_EQ(late.run("PING"), kNotLoggedIn);
  run("CONFIG SET requirepass ''");
  EXPECT_EQ(late.run("PING"), "+PONG");
  run("CONFIG SET requirepass two");
  EXPECT_EQ(late.run("PING"), kNotLoggedIn);
  EXPECT_EQ(run("PING"), "+PONG");
}

TEST(ProtectedMode, ShutsOutOtherMachinesUntilThereIsAPassword) {
  const auto greeting = [](std::string_view settings) {
    TestEngine server(settings);
    Session remote(server.engine, nullptr, {.address = "192.0.2.1:50000", .is_local = false});
    server.engine.register_session(remote);
    EXPECT_EQ(remote.can_run(), remote.output.empty());
    return std::string(remote.output.view());
  };
  EXPECT_THAT(greeting(""), StartsWith("-DENIED"));
  EXPECT_EQ(greeting("--requirepass secret"), "");
  EXPECT_EQ(greeting("--protected-mode no"), "");
}

TEST(ProtectedMode, LetsInTheTrustedNetworksAndTheUnixSocket) {
  TestEngine server("--trusted-networks 192.0.2.0/24 2001:db8::/32");
  const auto admits = [&server](Peer peer) {
    Session session(server.engine, nullptr, std::move(peer));
    server.engine.register_session(session);
    return session.can_run();
  };
  for (const char* address : {"192.0.2.1:5", "[::ffff:192.0.2.1]:5", "[2001:db8::1]:5"})
    EXPECT_TRUE(admits({.address = address, .is_local = false})) << address;
  for (const char* address : {"198.51.100.1:5", "[::ffff:198.51.100.1]:5", "[2001:db9::1]:5"})
    EXPECT_FALSE(admits({.address = address, .is_local = false})) << address;
  EXPECT_TRUE(admits({.address = "/run/redis.sock:0", .is_unix = true}));
}

TEST_F(AccessControl, RulesAboutAbsentCommandsAreKeptAndMisspeltOnesRefused) {
  const std::string rules = "+@all -@cuckoo -ts.add -cf.debug|memory -vadd -commandlog|reset -client|capa";
  EXPECT_EQ(connect_as("~* " + rules).run("SET k v"), "+OK");
  EXPECT_THAT(run("ACL LIST"), HasSubstr(rules));
  for (const char* rule :
       {"-flushal", "-bf.ad", "-@jsn", "-cluster|resett", "-client|kil", "-json", "-get|k"})
    EXPECT_THAT(run(fmt::format("ACL SETUSER u {}", rule)), HasSubstr("Unknown command or category")) << rule;
}

TEST_F(AccessControl, ATransactionCannotSelectItsWayIntoAnotherDatabase) {
  Client& client = connect_as("db=0,1 ~open:* +@all (db=0 ~* +@all)");
  for (const char* line : {"MULTI", "SELECT 1", "SET open:1 v"}) client.run(line);
  EXPECT_THAT(client.run("SET closed v"), StartsWith("-NOPERM"));
  EXPECT_THAT(client.run("EXEC"), StartsWith("-EXECABORT"));
  for (const char* line : {"MULTI", "SET closed v"}) client.run(line);
  EXPECT_EQ(client.run("EXEC"), "[+OK]");
}

TEST_F(AccessControl, ATransactionMaySelectAnAllowedDatabase) {
  Client& client = connect_as("db=1,99 ~* +@all");
  for (const char* line : {"MULTI", "SELECT 99", "SET k v", "SELECT 1", "SET k v"}) client.run(line);
  EXPECT_THAT(client.run("EXEC"), testing::MatchesRegex(R"(\[-ERR DB index.*, -NOPERM.*, \+OK, \+OK\])"));
}

TEST_F(AccessControl, ChecksNothingWhileNoUserIsRestricted) {
  run("ACL SETUSER admin on >secret ~* &* +@all");
  EXPECT_FALSE(engine.hooks.authorize.heard());
  run("ACL SETUSER admin -get");
  EXPECT_TRUE(engine.hooks.authorize.heard());
  run("ACL DELUSER admin");
  EXPECT_FALSE(engine.hooks.authorize.heard());
}

TEST_F(AccessControl, ExecChecksKeysAgain) {
  Client& client = connect_as("+@all ~*");
  client.run("MULTI");
  client.run("SET k v");
  run("ACL SETUSER u resetkeys");
  EXPECT_THAT(client.run("EXEC"), HasSubstr("no permission to touch the specified keys"));
  EXPECT_EQ(run("EXISTS k"), "0");
}

TEST_F(AccessControl, ATransactionThatDeletesItsOwnUserGainsNothing) {
  Client& client = connect_as("+@all ~*");
  for (const char* line : {"MULTI", "ACL SETUSER u -set", "ACL DELUSER u", "SET k v"}) client.run(line);
  EXPECT_THAT(client.run("EXEC"), StartsWith("[+OK, 1, -NOPERM"));
  EXPECT_FALSE(is_open(client));
}

TEST_F(AccessControl, DeletingAUserClosesItsClientsButTurningItOffDoesNot) {
  Client& client = connect_as("+ping");
  run("ACL SETUSER u off");
  EXPECT_EQ(client.run("PING"), "+PONG");
  EXPECT_THAT(connect().run("AUTH u any"), StartsWith("-WRONGPASS"));
  run("ACL DELUSER u");
  EXPECT_FALSE(is_open(client));
}

TEST_F(AccessControl, RevokingAChannelClosesOnlyItsSubscribers) {
  Client& staying = connect_as("+@all &a* &b*");
  Client& by_channel = connect_as("");
  Client& by_pattern = connect_as("");
  staying.run("SUBSCRIBE a1");
  by_channel.run("SSUBSCRIBE b1");
  by_pattern.run("PSUBSCRIBE a*");

  run("ACL SETUSER u resetchannels (&a?)");

  EXPECT_TRUE(is_open(staying));
  EXPECT_FALSE(is_open(by_channel));
  EXPECT_FALSE(is_open(by_pattern));
}

TEST_F(AccessControl, TheLogGroupsLikeRefusalsWithinAMinute) {
  Client& client = connect_as("+get");
  client.run("GET k");
  client.run("PING");
  advance(1500);
  client.run("GET k");
  EXPECT_THAT(run("ACL LOG 1"),
              StartsWith(R"([["count", 2, "reason", "key", "context", "toplevel", "object", "k", )"
                         R"("username", "u", "age-seconds", "0", "client-info", "id=)"));
  advance(61'000);
  client.run("GET k");
  EXPECT_THAT(run("ACL LOG 1"), StartsWith(R"([["count", 1,)"));
  EXPECT_THAT(run("INFO stats"), HasSubstr("acl_access_denied_cmd:1\r\nacl_access_denied_key:3"));
}

TEST_F(AccessControl, TheLogIsBoundedAndHoldsNoPassword) {
  run("CONFIG SET acllog-max-len 1");
  run("AUTH first hunter2");
  run("AUTH second hunter2");
  const std::string log = run("ACL LOG");
  EXPECT_THAT(log, HasSubstr(R"("username", "second")"));
  EXPECT_THAT(log, Not(HasSubstr("first")));
  EXPECT_THAT(log, Not(HasSubstr("hunter2")));
}

TEST_F(AccessControl, ACertificateLogsInAUserThatIsOn) {
  run("ACL SETUSER app on +acl");
  run("ACL SETUSER retired off +acl");
  run("CONFIG SET requirepass secret");
  Client& client = connect();
  EXPECT_FALSE(log_in_by_certificate(engine, client.session(), "retired"));
  EXPECT_FALSE(log_in_by_certificate(engine, client.session(), "stranger"));
  EXPECT_EQ(client.run("ACL WHOAMI"), kNotLoggedIn);
  EXPECT_TRUE(log_in_by_certificate(engine, client.session(), "app"));
  EXPECT_EQ(client.run("ACL WHOAMI"), R"("app")");
  EXPECT_THAT(run("INFO stats"), HasSubstr("acl_access_denied_tls_cert:2"));
}

TEST_F(AccessControl, RulesThatCouldNotBeSavedAreRefused) {
  for (const char* line : {"ACL SETUSER ''", "ACL SETUSER u '+select|a b'", "ACL SETUSER u '(~a) +get)'"}) {
    EXPECT_THAT(run(line), StartsWith("-ERR")) << line;
  }
  EXPECT_EQ(run("ACL USERS"), R"(["default"])");
}

TEST(RenamedCommands, AreJournaledAndReplayedUnderTheirOwnNames) {
  TestEngine server("--rename-command set put --rename-command append set --rename-command del ''");
  EXPECT_THAT(server.run("DEL k"), StartsWith("-ERR unknown command"));
  server.run("PUT k a");
  server.run("SET k b");
  EXPECT_THAT(server.replicated(), ElementsAre("set k a", "append k b"));

  Session replay(server.engine);
  replay.replays = true;
  server.engine.dispatcher.receive(replay, "DEL k\r\nSET other x\r\nSET other y\r\nPUT third z\r\n");
  EXPECT_EQ(server.run("MGET k other third"), R"([nil, "y", "z"])");
}

TEST(CommandsOfRedisAlone, MayBeForbiddenOrRenamed) {
  TestEngine server("--rename-command PFSELFTEST '' --user u +@all -pfdebug -cluster|reset");
  EXPECT_THAT(server.run("ACL LIST"), HasSubstr("+@all -pfdebug -cluster|reset"));
}

TEST(RenamedCommands, KeepTheirOwnNamesInRules) {
  TestEngine server("--rename-command get fetch --user default on nopass ~* +@all -get");
  EXPECT_THAT(server.run("FETCH k"), StartsWith("-NOPERM"));
}

TEST_F(AccessControl, AFailedConfigSetLeavesPasswordsAlone) {
  config->maxclients.on_change([] { return SettingError("too many"); });
  run("ACL SETUSER default >kept");

  EXPECT_THAT(run("CONFIG SET requirepass other maxclients 5"), StartsWith("-ERR"));

  Client& client = connect();
  EXPECT_EQ(client.run("PING"), kNotLoggedIn);
  EXPECT_EQ(client.run("AUTH kept"), "+OK");
}

}  // namespace
}  // namespace rk::test
