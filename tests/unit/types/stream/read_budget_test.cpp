#include <fmt/format.h>

#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class ReadBudgets : public Conversation {
 protected:
  // Each entry's value is its stream's name in capitals, which no other part of a reply has.
  ReadBudgets() {
    for (const char* entry : {"a {} n A", "b {} n B"}) {
      for (int i = 1; i <= 100; ++i) run("XADD " + fmt::format(fmt::runtime(entry), i));
    }
    run("XGROUP CREATE a g 0");
    run("XGROUP CREATE b g 0");
  }

  static std::string counts_in(const std::string& reply) {
    return fmt::format("{}+{}", std::ranges::count(reply, 'A'), std::ranges::count(reply, 'B'));
  }
  std::string read(const std::string& line) { return counts_in(run(line)); }
  std::string pending() {
    const auto count = [this](const char* key) {
      return std::stoi(run(fmt::format("XPENDING {} g", key)).substr(1));
    };
    return fmt::format("{}+{}", count("a"), count("b"));
  }
  std::string encoded_reply(const std::string& line) {
    Session& session = connect().session();
    engine.dispatcher.receive(session, line + "\r\n");
    return std::string(session.output.view());
  }
};

TEST_F(ReadBudgets, MaxcountIsSharedByAllStreams) {
  EXPECT_EQ(read("XREAD COUNT 50 MAXCOUNT 80 STREAMS a b 0 0"), "50+30");
  EXPECT_EQ(read("XREAD MAXCOUNT 500 STREAMS a b 0 90"), "100+10");
  EXPECT_EQ(read("XREAD MAXCOUNT 5 MAXSIZE 100000 STREAMS a b 0 0"), "5+0");
  EXPECT_EQ(run("XREAD MAXCOUNT 1 STREAMS a b + +"), R"([["a", [["100-0", ["n", "A"]]]]])");
}

TEST_F(ReadBudgets, MaxsizeBoundsTheReplyAndIsNearlyUsedUp) {
  for (const size_t bytes : {100, 1000, 4000, 6000}) {
    const size_t size = encoded_reply(fmt::format("XREAD MAXSIZE {} STREAMS a b 0 0", bytes)).size();
    EXPECT_LE(size, bytes);
    EXPECT_GE(size + 80, bytes);
  }
  EXPECT_LE(encoded_reply("XREADGROUP GROUP g c MAXSIZE 5000 CLAIM 0 STREAMS a b > >").size(), 5000);
}

TEST_F(ReadBudgets, TheFirstEntryAlwaysFitsAndNoneIsSkipped) {
  run("XADD a 101 n " + std::string(5000, 'x'));
  run("XADD a 102 n A");
  EXPECT_THAT(run("XREAD MAXSIZE 50 STREAMS a 100"), HasSubstr("xxxx"));
  EXPECT_EQ(read("XREAD MAXSIZE 1000 STREAMS a b 98 0"), "2+0");
}

TEST_F(ReadBudgets, OnlyWhatIsGivenBecomesPending) {
  EXPECT_EQ(read("XREADGROUP GROUP g c COUNT 50 MAXCOUNT 80 STREAMS a b > >"), "50+30");
  EXPECT_EQ(read("XREADGROUP GROUP g c MAXSIZE 1 STREAMS a b > >"), "1+0");
  EXPECT_EQ(pending(), "51+30");
  EXPECT_EQ(read("XREADGROUP GROUP g c STREAMS a b > >"), "49+70");
}

TEST_F(ReadBudgets, HistoryAndClaimsCountToo) {
  run("XREADGROUP GROUP g c COUNT 3 STREAMS a b > >");
  run("XDEL a 2");
  EXPECT_EQ(read("XREADGROUP GROUP g c MAXCOUNT 4 STREAMS a b 0 0"), "2+1");
  EXPECT_EQ(run("XREADGROUP GROUP g c MAXSIZE 1 STREAMS a b 0 0"), R"([["a", [["1-0", ["n", "A"]]]]])");
  advance(100);
  EXPECT_EQ(read("XREADGROUP GROUP g d MAXCOUNT 2 CLAIM 50 STREAMS b a > >"), "0+2");
  EXPECT_EQ(read("XREADGROUP GROUP g d MAXCOUNT 4 CLAIM 50 STREAMS b a > >"), "0+4");
  EXPECT_EQ(pending(), "3+6");
}

TEST_F(ReadBudgets, TheyHoldAfterAWait) {
  Client& waiter = connect();
  EXPECT_EQ(waiter.run("XREAD MAXCOUNT 1 BLOCK 0 STREAMS a b $ $"), kBlocked);
  for (const char* line : {"MULTI", "XADD a 101 n A", "XADD b 101 n B", "EXEC"}) run(line);
  EXPECT_EQ(counts_in(waiter.next_reply()), "1+0");
}

TEST_F(ReadBudgets, TheyMustBePositiveAndAllowForCount) {
  EXPECT_THAT(run("XREAD MAXCOUNT 0 STREAMS a 0"), StartsWith("-ERR MAXCOUNT"));
  EXPECT_THAT(run("XREAD MAXSIZE -1 STREAMS a 0"), StartsWith("-ERR MAXSIZE"));
  EXPECT_THAT(run("XREAD MAXCOUNT 4 COUNT 5 STREAMS a 0"), HasSubstr("greater than or equal to COUNT"));
}

}  // namespace
}  // namespace rk::test
