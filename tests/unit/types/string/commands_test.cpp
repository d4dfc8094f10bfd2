#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using StringCommands = Conversation;

TEST_F(StringCommands, RelativeTimesReplicateAsDeadlines) {
  EXPECT_EQ(run("SET k v NX EX 10"), "+OK");
  EXPECT_EQ(run("GETEX k PX 5"), "\"v\"");

  EXPECT_THAT(events(), ElementsAre("set k", "expire k", "expire k"));
  EXPECT_THAT(replicated(), ElementsAre("SET k v PXAT 1800000010000", "PEXPIREAT k 1800000000005"));
}

TEST_F(StringCommands, ARefusedWriteHasNoEffects) {
  run("SET k v");
  events();
  replicated();

  EXPECT_EQ(run("SET k w NX"), "nil");
  EXPECT_EQ(run("DELIFEQ k w"), "0");
  EXPECT_THAT(run("INCR k"), StartsWith("-ERR value is not an integer"));

  EXPECT_THAT(events(), IsEmpty());
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_F(StringCommands, ConditionalDeletesReplicateAsDel) {
  run("MSET a 1 b 2");
  EXPECT_EQ(run("DELIFEQ a 1"), "1");
  EXPECT_EQ(run("DELEX b IFNE 1"), "1");

  EXPECT_THAT(replicated(), ElementsAre("MSET a 1 b 2", "DEL a", "DEL b"));
}

TEST_F(StringCommands, ExpiryReplicatesAheadOfTheCommandThatFoundIt) {
  run("SET k 5 PX 10");
  replicated();
  clock.elapsed_ns += 11'000'000;

  EXPECT_EQ(run("INCR k"), "1");

  EXPECT_THAT(replicated(), ElementsAre("MULTI", "DEL k", "INCR k", "EXEC"));
}

TEST_F(StringCommands, AKeyThatNobodyReadsExpiresOnTime) {
  run("SET k v PX 30");
  events();

  advance(30);
  EXPECT_THAT(events(), IsEmpty());
  advance(2);
  EXPECT_THAT(events(), ElementsAre("expired k"));
}

}  // namespace
}  // namespace rk::test
