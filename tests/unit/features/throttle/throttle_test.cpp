#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class Throttle : public Conversation {};

TEST_F(Throttle, AllowsABurstAndThenTheRate) {
  EXPECT_EQ(run("CL.THROTTLE k 15 30 60"), "[0, 16, 15, -1, 2]");
  EXPECT_THAT(replicated(), ElementsAre("SET k 1800000002000000000 PXAT 1800000002000"));
  EXPECT_EQ(run("CL.THROTTLE k 15 30 60 15"), "[0, 16, 0, -1, 32]");
  replicated();
  EXPECT_EQ(run("CL.THROTTLE k 15 30 60"), "[1, 16, 0, 2, 32]");
  advance(1999);
  EXPECT_EQ(run("CL.THROTTLE k 15 30 60"), "[1, 16, 0, 1, 31]");
  EXPECT_THAT(replicated(), IsEmpty());
  advance(1);
  EXPECT_EQ(run("CL.THROTTLE k 15 30 60"), "[0, 16, 0, -1, 32]");
  advance(32'001);
  EXPECT_EQ(run("EXISTS k"), "0");
}

TEST_F(Throttle, ZeroOnlyLooksAndTooMuchCanNeverPass) {
  EXPECT_EQ(run("CL.THROTTLE k 4 1 1 0"), "[0, 5, 5, -1, 0]");
  EXPECT_EQ(run("CL.THROTTLE k 4 1 1 6"), "[1, 5, 5, -1, 0]");
  EXPECT_EQ(run("CL.THROTTLE k 4 1 1 9223372036854775807"), "[1, 5, 5, -1, 0]");
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_F(Throttle, BadArgumentsAndValuesChangeNothing) {
  run("MSET counter 5 text abc");
  replicated();
  for (const char* rule : {"-1 1 1", "1 0 1", "1 1 0", "1 1 1 -1", "1 1 1 1 1", "x 1 1",
                           "9223372036854775807 1 1", "1 9223372036854775807 1", "1 1 9223372036854775807"}) {
    EXPECT_THAT(run(std::string("CL.THROTTLE k ") + rule), StartsWith("-ERR")) << rule;
  }
  EXPECT_THAT(run("CL.THROTTLE counter 1 1 1"), StartsWith("-WRONGTYPE"));
  EXPECT_THAT(run("CL.THROTTLE text 1 1 1"), StartsWith("-WRONGTYPE"));
  EXPECT_THAT(replicated(), IsEmpty());
}

}  // namespace
}  // namespace rk::test
