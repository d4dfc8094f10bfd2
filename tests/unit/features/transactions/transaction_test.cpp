#include "conversation/conversation.hpp"
#include "redkite/engine/dialer.hpp"

namespace rk::test {
namespace {

// The parameters begin and end a state in which expired keys stay, hidden.
class WatchOfHiddenKeys : public Conversation,
                          public ::testing::WithParamInterface<std::pair<const char*, const char*>> {
 protected:
  WatchOfHiddenKeys() {
    run("SET k v PX 10");
    engine.feature<Dialer>().dial = [](auto&&...) { return std::make_unique<Outgoing>(); };
    run(GetParam().first);
  }

  std::string run_transaction() {
    run("MULTI");
    run("PING");
    return run("EXEC");
  }
};

TEST_P(WatchOfHiddenKeys, ALapseIsAChange) {
  run("WATCH k");
  advance(11);
  EXPECT_EQ(run_transaction(), "nil");
}

TEST_P(WatchOfHiddenKeys, RemovingAKeyThatHadLapsedIsNone) {
  advance(11);
  run("WATCH k");
  run(GetParam().second);
  advance(200);
  ASSERT_EQ(run("DBSIZE"), "0");
  EXPECT_EQ(run_transaction(), "[+PONG]");
}

TEST_P(WatchOfHiddenKeys, WritingAKeyThatHadLapsedIsOne) {
  advance(11);
  run("WATCH k");
  run(GetParam().second);
  run("SET k new");
  run("DEL k");
  EXPECT_EQ(run_transaction(), "nil");
}

INSTANTIATE_TEST_SUITE_P(Holds, WatchOfHiddenKeys,
                         ::testing::Values(std::pair("CLIENT PAUSE 1000 WRITE", "CLIENT UNPAUSE"),
                                           std::pair("REPLICAOF primary 1", "REPLICAOF NO ONE")));

}  // namespace
}  // namespace rk::test
