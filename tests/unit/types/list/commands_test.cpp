#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using ListCommands = Conversation;

TEST_F(ListCommands, BlpopWakesOnPushAndReplicatesAsLpop) {
  Client& waiter = connect();
  EXPECT_EQ(waiter.run("BLPOP other jobs 0"), kBlocked);

  EXPECT_EQ(run("RPUSH jobs a"), "1");

  EXPECT_EQ(waiter.next_reply(), R"(["jobs", "a"])");
  EXPECT_THAT(events(), ElementsAre("rpush jobs", "lpop jobs", "del jobs"));
  EXPECT_THAT(replicated(), ElementsAre("RPUSH jobs a", "LPOP jobs"));
}

TEST_F(ListCommands, EveryBlockingCommandReplicatesAsOneThatDoesNotBlock) {
  run("RPUSH l 1 2 3 4 5 6 7");
  replicated();

  run("BRPOP l 0");
  run("BLMOVE l m left right 0");
  run("BRPOPLPUSH l m 0");
  run("LMPOP 2 absent l LEFT");
  run("BLMPOP 0 1 l RIGHT COUNT 100");

  EXPECT_THAT(replicated(),
              ElementsAre("RPOP l", "LMOVE l m LEFT RIGHT", "RPOPLPUSH l m", "LPOP l 1", "RPOP l 3"));
}

TEST_F(ListCommands, WaitersAreServedInTheOrderOfTheirComing) {
  Client& first = connect();
  Client& gone = connect();
  Client& second = connect();
  Client& third = connect();
  first.run("BRPOP jobs 0");
  gone.run("BLPOP jobs 0");
  second.run("BLMOVE jobs taken LEFT LEFT 0");
  third.run("BLMPOP 0 1 jobs LEFT COUNT 5");
  gone.disconnect();

  run("RPUSH jobs a b");
  EXPECT_EQ(first.next_reply(), R"(["jobs", "b"])");
  EXPECT_EQ(second.next_reply(), R"("a")");
  EXPECT_EQ(third.next_reply(), kBlocked);

  run("RPUSH jobs c d");
  EXPECT_EQ(third.next_reply(), R"(["jobs", ["c", "d"]])");
}

TEST_F(ListCommands, AWaiterKeepsItsDeadlineWhenAnElementComesAndGoes) {
  Client& waiter = connect();
  waiter.run("BLPOP jobs 0.5");
  advance(300);
  for (const char* line : {"MULTI", "RPUSH jobs a", "LPOP jobs", "EXEC"}) run(line);
  replicated();

  advance(190);
  EXPECT_EQ(waiter.next_reply(), kBlocked);
  advance(20);
  EXPECT_EQ(waiter.next_reply(), "nil");

  EXPECT_THAT(replicated(), IsEmpty());
  EXPECT_EQ(run("RPUSH jobs b"), "1");
  EXPECT_EQ(run("LLEN jobs"), "1");
}

TEST_F(ListCommands, WhatChangesNothingHasNoEffects) {
  run("RPUSH l a");
  run("SET text x");
  events();
  replicated();

  for (const char* line : {"LPOP l 0", "LREM l 0 b", "LINSERT l BEFORE b c", "LPUSHX absent a", "LSET l 1 b",
                           "LTRIM absent 0 1", "LMOVE l text LEFT LEFT", "SORT l ALPHA", "SORT l STORE m"}) {
    run(line);
  }

  EXPECT_THAT(events(), IsEmpty());
  EXPECT_THAT(replicated(), IsEmpty());
}

}  // namespace
}  // namespace rk::test
