#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class DebugCommand : public Conversation {
 protected:
  DebugCommand() : Conversation("--enable-debug-command yes") {}
};

TEST_F(DebugCommand, ObjectDescribesAValueWithoutUsingIt) {
  run("SET k hello");
  advance(5000);
  for (int time = 0; time < 2; ++time) {
    EXPECT_THAT(
        run("DEBUG OBJECT k"),
        ::testing::MatchesRegex(R"(\+Value at:0x[0-9a-f]+ refcount:1 encoding:embstr serializedlength:6 )"
                                "lru:[0-9]+ lru_seconds_idle:5"));
  }
  EXPECT_EQ(run("DEBUG OBJECT absent"), "-ERR no such key");
}

TEST_F(DebugCommand, PopulateFillsInTheKeysThatAreAbsent) {
  run("RPUSH key:1 mine");
  replicated();
  EXPECT_EQ(run("DEBUG POPULATE 3"), "+OK");
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "SET key:0 value:0", "SET key:2 value:2", "EXEC"));
  EXPECT_EQ(run("TYPE key:1"), "+list");
  run("DEBUG POPULATE 1 short 3");
  EXPECT_EQ(run("GET short:0"), R"("val")");
  run("DEBUG POPULATE 1 long 200000");
  EXPECT_EQ(run("STRLEN long:0"), "200000");
}

TEST_F(DebugCommand, PopulateIsRefusedOrHeldLikeAnyWrite) {
  EXPECT_THAT(run("DEBUG POPULATE -1"), HasSubstr("must be positive"));
  EXPECT_THAT(run("DEBUG POPULATE 1 k 9999999999"), HasSubstr("maximum allowed size"));
  run("CONFIG SET maxmemory 1gb");
  EXPECT_THAT(run("DEBUG POPULATE 9223372036854775807"), StartsWith("-OOM"));
  EXPECT_THAT(run("DEBUG POPULATE 2000 k 1000000"), StartsWith("-OOM"));
  run("CLIENT PAUSE 100 WRITE");
  EXPECT_EQ(connect().run("DEBUG POPULATE 1"), kBlocked);
  EXPECT_EQ(run("DBSIZE"), "0");
}

}  // namespace
}  // namespace rk::test
