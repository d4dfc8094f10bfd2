#include <fmt/format.h>

#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class MultiMoves : public Conversation {
 protected:
  MultiMoves() {
    for (const char* line : {"RPUSH from 1 2 3 4", "RPUSH to x", "EXPIRE from 100"}) {
      run(line);
      replica_.run(line);
    }
    events();
    replicated();
  }

  // Also checks that the journal leads to the same lists.
  std::string move(const std::string& line) {
    std::string reply = run(line);
    for (const std::string& logged : replicated()) {
      EXPECT_THAT(logged, ::testing::Not(HasSubstr("MOVEM")));
      replica_.run(logged);
    }
    for (const char* question : {"LRANGE from 0 -1", "LRANGE to 0 -1", "PEXPIRETIME from"})
      EXPECT_EQ(replica_.run(question), run(question)) << line << ", " << question;
    return reply;
  }

 private:
  TestEngine replica_;
};

TEST_F(MultiMoves, OneByOneReversesOnlyBetweenLikeEnds) {
  EXPECT_EQ(move("LMOVEM from to LEFT LEFT COUNT 2 OBO"), R"(["2", "1"])");
  EXPECT_EQ(run("LRANGE to 0 -1"), R"(["2", "1", "x"])");
  EXPECT_EQ(move("LMOVEM to from RIGHT RIGHT COUNT 2 OBO"), R"(["x", "1"])");
  EXPECT_EQ(run("LRANGE from 0 -1"), R"(["3", "4", "x", "1"])");
  EXPECT_EQ(move("LMOVEM from to RIGHT LEFT COUNT 2 OBO"), R"(["x", "1"])");
  EXPECT_EQ(move("LMOVEM from to LEFT RIGHT COUNT 2 OBO"), R"(["3", "4"])");
  EXPECT_EQ(run("LRANGE to 0 -1"), R"(["x", "1", "2", "3", "4"])");
}

TEST_F(MultiMoves, BulkKeepsTheOrder) {
  EXPECT_EQ(move("LMOVEM from to LEFT LEFT COUNT 2 BULK"), R"(["1", "2"])");
  EXPECT_EQ(move("lmovem from to right right exactly 2 bulk"), R"(["3", "4"])");
  EXPECT_EQ(run("LRANGE to 0 -1"), R"(["1", "2", "x", "3", "4"])");
  EXPECT_THAT(events(), ElementsAre("lpush to", "lpop from", "rpush to", "rpop from", "del from"));
}

TEST_F(MultiMoves, ExactlyMovesAllOrNothing) {
  EXPECT_EQ(move("LMOVEM from to LEFT RIGHT"), R"(["1"])");
  EXPECT_EQ(move("LMOVEM from to LEFT RIGHT EXACTLY 4 BULK"), "nil");
  EXPECT_EQ(move("LMOVEM from to LEFT RIGHT COUNT 4 BULK"), R"(["2", "3", "4"])");
  EXPECT_EQ(move("LMOVEM from to LEFT RIGHT COUNT 4 BULK"), "nil");
}

TEST_F(MultiMoves, WithinOneListTheDeadlineStays) {
  EXPECT_EQ(move("LMOVEM from from LEFT LEFT EXACTLY 2 OBO"), R"(["2", "1"])");
  EXPECT_EQ(run("LRANGE from 0 -1"), R"(["2", "1", "3", "4"])");
  for (const char* ends : {"LEFT LEFT", "LEFT RIGHT", "RIGHT LEFT", "RIGHT RIGHT"}) {
    for (const char* amount : {"3 OBO", "3 BULK", "9 OBO", "9 BULK"})
      move(fmt::format("LMOVEM from from {} COUNT {}", ends, amount));
  }
  EXPECT_EQ(run("LLEN from"), "4");
  EXPECT_EQ(run("TTL from"), "100");
}

TEST_F(MultiMoves, ALongListCanBeTurnedRound) {
  std::vector<std::string> words = {"RPUSH", "long"};
  for (int i = 0; i < 5000; ++i) words.push_back(fmt::format("element-{}", i));
  run_words(words);
  run("EXPIRE long 100");
  run("LMOVEM long long LEFT LEFT EXACTLY 5000 OBO");
  EXPECT_EQ(run("LRANGE long 0 1"), R"(["element-4999", "element-4998"])");
  EXPECT_EQ(run("LLEN long"), "5000");
  EXPECT_EQ(run("TTL long"), "100");
}

TEST_F(MultiMoves, AMistakeChangesNothing) {
  for (const char* options : {"COUNT 2", "OBO", "COUNT 2 FAST", "MOST 2 OBO", "COUNT 2 OBO BULK"})
    EXPECT_EQ(run(fmt::format("LMOVEM from to LEFT LEFT {}", options)), "-ERR syntax error") << options;
  EXPECT_THAT(run("LMOVEM from to LEFT LEFT COUNT 0 OBO"), StartsWith("-ERR count"));
  EXPECT_THAT(run("BLMOVEM from to LEFT LEFT -1"), StartsWith("-ERR timeout"));
  run("SET text v");
  EXPECT_THAT(run("LMOVEM from text LEFT LEFT COUNT 2 OBO"), StartsWith("-WRONGTYPE"));
  EXPECT_THAT(replicated(), ElementsAre("SET text v"));
}

TEST_F(MultiMoves, AWaitForExactlyLastsUntilThereAreEnoughAndHoldsNobodyUp) {
  Client& batch = connect();
  Client& single = connect();
  EXPECT_EQ(batch.run("BLMOVEM jobs to LEFT RIGHT 0 EXACTLY 3 BULK"), kBlocked);
  EXPECT_EQ(single.run("BLMOVEM jobs to LEFT RIGHT 0 COUNT 1 BULK"), kBlocked);
  run("RPUSH jobs a b");
  EXPECT_EQ(single.next_reply(), R"(["a"])");
  run("RPUSH jobs c");
  EXPECT_EQ(batch.next_reply(), kBlocked);
  replicated();
  run("LINSERT jobs AFTER c d");
  EXPECT_EQ(batch.next_reply(), R"(["b", "c", "d"])");
  EXPECT_THAT(replicated(),
              ElementsAre("LINSERT jobs AFTER c d", "MULTI", "LPOP jobs 3", "RPUSH to b c d", "EXEC"));
}

TEST_F(MultiMoves, AWaitTimesOutAndNeverStartsInATransaction) {
  Client& waiter = connect();
  EXPECT_EQ(waiter.run("BLMOVEM from to LEFT RIGHT 0.5 EXACTLY 5 OBO"), kBlocked);
  advance(501);
  EXPECT_EQ(waiter.next_reply(), "nil");
  run("MULTI");
  run("BLMOVEM from to LEFT RIGHT 0 EXACTLY 5 OBO");
  EXPECT_EQ(run("EXEC"), "[nil]");
}

}  // namespace
}  // namespace rk::test
