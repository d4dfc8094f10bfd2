#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using BitmapCommands = Conversation;

TEST_F(BitmapCommands, OnlyWritesThatChangeOrLengthenTheStringReplicate) {
  for (const char* line : {"SETBIT b 0 0", "SETBIT b 7 0", "SETBIT b 7 1", "BITFIELD b SET u8 0 1 GET u8 800",
                           "BITFIELD b OVERFLOW FAIL INCRBY u2 100 9"}) {
    run(line);
  }

  EXPECT_THAT(replicated(),
              ElementsAre("SETBIT b 0 0", "SETBIT b 7 1", "BITFIELD b OVERFLOW FAIL INCRBY u2 100 9"));
}

TEST_F(BitmapCommands, ARefusedWriteThatCreatesItsKeyBreaksWatch) {
  run("WATCH b");
  EXPECT_EQ(run("BITFIELD b OVERFLOW FAIL SET u1 3 1000"), "[nil]");
  run("MULTI");
  run("SET after v");
  run("EXEC");

  EXPECT_EQ(run("EXISTS b"), "1");
  EXPECT_EQ(run("EXISTS after"), "0");
}

TEST_F(BitmapCommands, ExtremeNumbersDoNotWrapAround) {
  EXPECT_EQ(run("BITFIELD b OVERFLOW SAT SET i8 0 -9223372036854775808 GET i8 0"), "[0, -128]");
  EXPECT_THAT(run("BITFIELD b GET i8 #2305843009213693952"), StartsWith("-ERR bit offset"));
}

}  // namespace
}  // namespace rk::test
