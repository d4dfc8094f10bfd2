#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using ::testing::AllOf;
using ::testing::Not;

class ClientCommands : public Conversation {
 protected:
  static std::string id_of(Client& client) { return std::to_string(client.session().id); }
  static bool is_closed(Client& client) { return client.session().closing != Session::Closing::kNo; }
};

TEST_F(ClientCommands, ListShowsEachClientsState) {
  Client& other = connect();
  for (const char* line : {"CLIENT SETNAME worker", "CLIENT SETINFO LIB-NAME lib", "SELECT 3",
                           "CLIENT NO-EVICT ON", "CLIENT NO-TOUCH ON", "WATCH a b", "MULTI"})
    EXPECT_EQ(other.run(line), "+OK");
  other.run("GET a");
  advance(5000);

  EXPECT_THAT(
      run("CLIENT LIST ID " + id_of(other)),
      AllOf(HasSubstr("name=worker age=5 idle=5 flags=xeT db=3 "), HasSubstr(" multi=1 watch=2 "),
            HasSubstr(" cmd=get user=default "), HasSubstr(" lib-name=lib "), Not(HasSubstr("client|list"))));
  EXPECT_THAT(run("CLIENT INFO"), HasSubstr(" flags=N "));
}

TEST_F(ClientCommands, KillClosesOnlyThoseThatPassEveryFilter) {
  Client& old = connect();
  advance(10'000);
  Client& young = connect();

  EXPECT_EQ(run("CLIENT KILL MAXAGE 10 ID " + id_of(young)), "0");
  EXPECT_EQ(run("CLIENT KILL TYPE pubsub"), "0");
  EXPECT_EQ(run("CLIENT KILL MAXAGE 10"), "1");
  EXPECT_TRUE(is_closed(old));
  EXPECT_FALSE(is_closed(young));

  EXPECT_EQ(young.run("CLIENT KILL SKIPME no ID " + id_of(young)), "1");
  EXPECT_TRUE(is_closed(young));
}

TEST_F(ClientCommands, WritePauseHoldsWritesUntilItsEnd) {
  Client& writer = connect();
  EXPECT_EQ(run("CLIENT PAUSE 100 WRITE"), "+OK");

  EXPECT_EQ(writer.run("SET k v"), kBlocked);
  EXPECT_EQ(run("GET k"), "nil");
  EXPECT_THAT(run("INFO clients"), HasSubstr("blocked_clients:1"));
  advance(99);
  EXPECT_EQ(writer.next_reply(), kBlocked);
  advance(1);
  EXPECT_EQ(writer.next_reply(), "+OK");
}

TEST_F(ClientCommands, PausesAddUpToTheLongestAndStrictest) {
  run("MULTI");
  run("CLIENT PAUSE 10 ALL");
  run("CLIENT PAUSE 100 WRITE");
  run("CLIENT PAUSE 20 WRITE");
  EXPECT_EQ(run("EXEC"), "[+OK, +OK, +OK]");

  Client& reader = connect();
  EXPECT_EQ(reader.run("GET k"), kBlocked);
  advance(99);
  EXPECT_EQ(reader.next_reply(), kBlocked);
  advance(1);
  EXPECT_EQ(reader.next_reply(), "nil");
}

TEST_F(ClientCommands, NothingExpiresDuringAPause) {
  run("SET k v PX 10");
  run("CLIENT PAUSE 60000 WRITE");
  replicated();
  advance(1000);

  EXPECT_EQ(run("GET k"), "nil");
  EXPECT_THAT(replicated(), IsEmpty());

  EXPECT_EQ(run("CLIENT UNPAUSE"), "+OK");
  advance(200);
  EXPECT_THAT(replicated(), ElementsAre("DEL k"));
}

TEST_F(ClientCommands, NoTouchLeavesTheIdleTime) {
  run("SET k v");
  advance(7000);
  run("CLIENT NO-TOUCH ON");
  run("GET k");
  EXPECT_EQ(run("OBJECT IDLETIME k"), "7");
}

}  // namespace
}  // namespace rk::test
