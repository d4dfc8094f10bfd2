#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class CacheClear : public Conversation {
 protected:
  static constexpr int kManyKeys = 5000;

  void fill(std::string_view prefix) {
    std::vector<std::string> words = {"MSET"};
    for (int i = 0; i < kManyKeys; ++i) words.insert(words.end(), {fmt::format("{}{}", prefix, i), "v"});
    run_words(words);
  }

  std::string final_reply(Client& client) {
    for (int turn = 0; turn < 100 && client.session().blocked; ++turn) end_turn();
    return client.next_reply();
  }

  // Runs the first slice, and no turn of the loop.
  Client& begin_clear() {
    Client& client = connect();
    engine.dispatcher.receive(client.session(), "CACHE.CLEAR a:\r\n");
    EXPECT_TRUE(client.session().blocked);
    return client;
  }
};

TEST_F(CacheClear, DeletesAnyTypeButSparesLocks) {
  run("MSET a:1 v a v b*1 v bb v");
  run("RPUSH a:list x");
  run("LOCK.ACQUIRE a:lock me 100");
  run("LOCK.ACQUIRE a:shared me 100 SHARED");
  replicated();
  EXPECT_EQ(run("CACHE.CLEAR a: b*"), "3");
  EXPECT_EQ(run("EXISTS a bb a:lock a:shared"), "4");
  EXPECT_THAT(replicated(), ElementsAre(testing::MatchesRegex(R"(UNLINK( (a:1|a:list|b\*1)){3})")));
}

TEST_F(CacheClear, OthersAreServedBetweenItsSlices) {
  fill("a:");
  run("SET b v");
  Client& clearer = begin_clear();
  engine.dispatcher.receive(connect().session(), "SET c v\r\n");
  EXPECT_TRUE(clearer.session().blocked);
  EXPECT_EQ(final_reply(clearer), std::to_string(kManyKeys));
  EXPECT_EQ(run("DBSIZE"), "2");
}

TEST_F(CacheClear, RunsInOneGoInsideATransaction) {
  fill("a:");
  run("MULTI");
  run("CACHE.CLEAR a:");
  EXPECT_EQ(run("EXEC"), fmt::format("[{}]", kManyKeys));
}

TEST_F(CacheClear, StandsStillDuringAPause) {
  fill("a:");
  Client& clearer = begin_clear();
  run("CLIENT PAUSE 100 WRITE");
  const std::string size = run("DBSIZE");
  advance(99);
  EXPECT_EQ(run("DBSIZE"), size);
  advance(20);
  EXPECT_EQ(final_reply(clearer), std::to_string(kManyKeys));
}

TEST_F(CacheClear, EndsWithItsConnectionOrWhenWritesAreRefused) {
  fill("a:");
  begin_clear().disconnect();
  Client& refused = begin_clear();
  run("CONFIG SET min-replicas-to-write 1");
  EXPECT_THAT(final_reply(refused), StartsWith("-NOREPLICAS"));
  EXPECT_NE(run("DBSIZE"), "0");
}

TEST_F(CacheClear, ObeysAclKeyPatterns) {
  run("MSET a:1 v b: v b:1 v c:1 v");
  run("ACL SETUSER app on nopass +@all ~a:* ~b: %R~c:*");
  Client& app = connect();
  app.run("AUTH app x");
  EXPECT_THAT(app.run("CACHE.CLEAR a: c:"), StartsWith("-NOPERM"));
  EXPECT_EQ(app.run("CACHE.CLEAR a: b:"), "2");
  EXPECT_EQ(run("EXISTS b:1 c:1"), "2");
}

}  // namespace
}  // namespace rk::test
