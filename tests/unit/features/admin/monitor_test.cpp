#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::Not;

class Monitoring : public Conversation {
 protected:
  Monitoring() { monitor.run("MONITOR"); }

  Client& monitor = connect();
};

TEST_F(Monitoring, ShowsEachCommandOnOneLine) {
  run("SELECT 2");
  monitor.next_reply();
  advance(1);
  run(R"(SET "a\r\n+b" "\x00")");
  EXPECT_THAT(monitor.next_reply(),
              AllOf(StartsWith("+1800000000.001000 [2 "), EndsWith(R"(] "SET" "a\r\n+b" "\x00")")));
  EXPECT_THAT(run("CLIENT LIST"), HasSubstr("flags=O"));
}

TEST_F(Monitoring, LeavesOutAdministrativeAndRefusedCommands) {
  for (const char* line : {"CONFIG GET port", "GET", "NOSUCH"}) run(line);
  EXPECT_EQ(monitor.next_reply(), kBlocked);
}

TEST_F(Monitoring, ShowsATransactionAsItRuns) {
  for (const char* line : {"MULTI", "INCR n", "EXEC"}) run(line);
  for (const char* end : {R"("MULTI")", R"("INCR" "n")", R"("EXEC")"})
    EXPECT_THAT(monitor.next_reply(), EndsWith(end));
}

TEST_F(Monitoring, ResetEndsIt) {
  EXPECT_EQ(monitor.run("RESET"), "+RESET");
  run("PING");
  EXPECT_EQ(monitor.next_reply(), kBlocked);
}

TEST_F(Monitoring, NoPasswordReachesItOrTheSlowlog) {
  run("CONFIG SET slowlog-log-slower-than 0");
  for (const char* line :
       {"HELLO 2 AUTH someone s3cret", "HELLO 4 AUTH someone s3cret", "HELLO 2 AUTH s3cret",
        "HELLO 2 SETNAME auth AUTH someone s3cret", "COMMAND GETKEYS HELLO 2 AUTH someone s3cret",
        "CONFIG SET hz 10 MASTERAUTH s3cret", "CONFIG SET requirepas s3cret",
        "CONFIG SET hz masterauth s3cret maxmemory"}) {
    run(line);
    EXPECT_THAT(monitor.next_reply(), Not(HasSubstr("s3cret"))) << line;
    EXPECT_THAT(run("SLOWLOG GET 1"), AllOf(HasSubstr("(redacted)"), Not(HasSubstr("s3cret")))) << line;
  }
}

}  // namespace
}  // namespace rk::test
