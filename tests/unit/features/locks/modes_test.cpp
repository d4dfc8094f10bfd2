// Shared and counted locks, several keys, NOTIFY, and the commands that describe locks.

#include "support.hpp"

namespace rk::test {
namespace {

std::string message(const std::string& text) { return R"(["message", "c", ")" + text + R"("])"; }

TEST_F(LockCommands, ReadersShareAndAWaitingWriterKeepsLaterOnesOut) {
  EXPECT_EQ(run("LOCK.ACQUIRE k a 100 SHARED"), token(0));
  EXPECT_EQ(run("LOCK.ACQUIRE k b 100 SHARED"), token(1));
  Client& writer = waiting("LOCK.ACQUIRE k w 100 WAIT 0");
  EXPECT_EQ(run("LOCK.ACQUIRE k c 100 SHARED"), "nil");
  EXPECT_EQ(run("LOCK.ACQUIRE k a 100 SHARED"), token(0));
  Client& first = waiting("LOCK.ACQUIRE k c 100 SHARED WAIT 0");
  Client& second = waiting("LOCK.ACQUIRE k d 100 SHARED WAIT 0");
  EXPECT_EQ(run("LOCK.RELEASE k a"), "0");
  EXPECT_EQ(writer.next_reply(), kBlocked);
  EXPECT_EQ(run("LOCK.RELEASE k b"), "0");
  EXPECT_EQ(writer.next_reply(), token(2));
  EXPECT_EQ(first.next_reply(), kBlocked);
  run("LOCK.RELEASE k w");
  EXPECT_EQ(first.next_reply(), token(3));
  EXPECT_EQ(second.next_reply(), token(4));
}

TEST_F(LockCommands, ReadersEnterWhenTheWriterAheadGivesUp) {
  run("LOCK.ACQUIRE k a 100 SHARED");
  waiting("LOCK.ACQUIRE k w 100 WAIT 10");
  Client& reader = waiting("LOCK.ACQUIRE k b 100 SHARED WAIT 0");
  advance(10);
  EXPECT_EQ(reader.next_reply(), token(10'000));
}

TEST_F(LockCommands, EachPermitHasItsOwnLease) {
  run("LOCK.ACQUIRE k a 50 LIMIT 2");
  run("LOCK.ACQUIRE k b 50 LIMIT 2");
  Client& third = waiting("LOCK.ACQUIRE k c 100 LIMIT 2 WAIT 0");
  EXPECT_EQ(run("LOCK.EXTEND k b 500"), "1");
  advance(50);
  EXPECT_EQ(third.next_reply(), kBlocked);
  advance(10);
  EXPECT_NE(third.next_reply(), kBlocked);
  EXPECT_EQ(run("LOCK.EXTEND k a 500"), "0");
  EXPECT_EQ(run("LOCK.RELEASE k b"), "0");
  advance(101);
  EXPECT_EQ(run("EXISTS k"), "0");
}

TEST_F(LockCommands, ASharedLockReplicatesAsPlainHashCommands) {
  run("CLIENT SETNAME app");
  run("LOCK.ACQUIRE k a 100 LIMIT 3");
  const std::string field = "HSET k holder:a " + token(0) + " 1 " + at(0) + " ";
  EXPECT_THAT(
      replicated(),
      ElementsAre("MULTI", "HSET k redkite-lock 2", "HSET k limit 3", "HSET k token " + token(0),
                  testing::AllOf(StartsWith(field), testing::EndsWith(" app")),
                  "HPEXPIREAT k " + at(100) + " FIELDS 1 holder:a", "PEXPIREAT k " + at(100), "EXEC"));
  run("LOCK.ACQUIRE k b 200 LIMIT 3");
  replicated();
  run("LOCK.RELEASE k b");
  run("LOCK.RELEASE k a");
  EXPECT_THAT(replicated(),
              ElementsAre("MULTI", "HDEL k holder:b", "PEXPIREAT k " + at(100), "EXEC", "DEL k"));
}

TEST_F(LockCommands, AnotherModeOrLimitIsAnError) {
  run("LOCK.ACQUIRE k a 100 LIMIT 2");
  run("LOCK.ACQUIRE x a 100");
  for (const char* line :
       {"LOCK.ACQUIRE k a 100", "LOCK.ACQUIRE k a 100 SHARED", "LOCK.ACQUIRE x a 100 SHARED",
        "LOCK.ACQUIRE k b 100 LIMIT 3 WAIT 0", "LOCK.MACQUIRE 2 x y a 100"}) {
    EXPECT_THAT(run(line), StartsWith("-LOCKMODE")) << line;
  }
  EXPECT_EQ(run("LOCK.ACQUIRE k b 100 SHARED"), "nil");
  EXPECT_EQ(run("EXISTS y"), "0");
}

TEST_F(LockCommands, AKeyThatOutlivesItsSharedHoldersIsFree) {
  run("LOCK.ACQUIRE k a 10 SHARED");
  run("PEXPIRE k 1000");
  advance(20);
  EXPECT_EQ(run("LOCK.INFO k"), "nil");
  EXPECT_EQ(run("LOCK.LIST 0"), R"(["0", []])");
  EXPECT_EQ(run("LOCK.ACQUIRE k b 100"), token(20'000));
  EXPECT_EQ(run("PTTL k"), "100");
  EXPECT_EQ(run("LOCK.RELEASE k b"), "0");
}

TEST_F(LockCommands, SeveralKeysAreTakenTogetherAndNobodyOvertakes) {
  run("LOCK.ACQUIRE b other 100");
  EXPECT_EQ(run("LOCK.MACQUIRE 2 a b me 100"), "nil");
  Client& first = waiting("LOCK.MACQUIRE 3 a b a me 100 WAIT 0");
  Client& second = waiting("LOCK.MACQUIRE 2 b a you 100 WAIT 0");
  EXPECT_EQ(run("EXISTS a"), "0");
  EXPECT_EQ(run("LOCK.ACQUIRE a late 100"), "nil");
  run("LOCK.RELEASE b other");
  EXPECT_EQ(first.next_reply(), token(1));
  EXPECT_EQ(run("LOCK.MACQUIRE 2 b a me 100"), token(1));
  EXPECT_EQ(run("LOCK.RELEASE a me TOKEN " + token(1)), "0");
  EXPECT_EQ(second.next_reply(), kBlocked);
  EXPECT_EQ(run("LOCK.RELEASE b me TOKEN " + token(1)), "0");
  EXPECT_EQ(second.next_reply(), token(2));
}

TEST_F(LockCommands, OneKeyOfAnotherTypeLeavesTheOthersFree) {
  run("SET z classic NX PX 100");
  EXPECT_THAT(run("LOCK.MACQUIRE 2 a z me 100"), StartsWith("-WRONGTYPE"));
  EXPECT_EQ(run("EXISTS a"), "0");
}

TEST_F(LockCommands, ANotifiedPlaceOutlivesItsConnectionAndARepeatKeepsIt) {
  Client& listener = subscriber("c");
  run("LOCK.ACQUIRE k me 1000");
  Client& asker = connect();
  EXPECT_EQ(asker.run("LOCK.ACQUIRE k a 100 WAIT 50 NOTIFY c"), "nil");
  Client& behind = waiting("LOCK.ACQUIRE k b 100 WAIT 0");
  asker.disconnect();
  advance(40);
  EXPECT_EQ(run("LOCK.ACQUIRE k a 100 WAIT 50 NOTIFY c"), "nil");
  advance(40);
  replicated();
  run("LOCK.RELEASE k me");
  EXPECT_EQ(listener.next_reply(), message(token(80'000) + " a"));
  EXPECT_THAT(replicated(),
              ElementsAre("DEL k", "MULTI", StartsWith("HSET k"), "PEXPIREAT k " + at(180), "EXEC"));
  EXPECT_EQ(run("LOCK.ACQUIRE k a 100 WAIT 50 NOTIFY c"), token(80'000));
  EXPECT_EQ(behind.next_reply(), kBlocked);
}

TEST_F(LockCommands, APlaceEndsAtItsTimeoutAtAReleaseOrWithNobodyListening) {
  Client& listener = subscriber("c");
  connect().run("PSUBSCRIBE *");
  run("LOCK.ACQUIRE k me 1000");
  run("LOCK.ACQUIRE k impatient 100 WAIT 10 NOTIFY c");
  run("LOCK.MACQUIRE 2 j k leaver 100 WAIT 0 NOTIFY c");
  run("LOCK.ACQUIRE k dead 100 WAIT 0 NOTIFY gone");
  run("LOCK.ACQUIRE k stayer 100 WAIT 0 NOTIFY c");
  EXPECT_EQ(run("LOCK.RELEASE j leaver"), "nil");
  EXPECT_EQ(run("LOCK.RELEASE k stayer TOKEN 1"), "nil");
  advance(10);
  run("LOCK.RELEASE k me");
  EXPECT_EQ(listener.next_reply(), message(token(10'000) + " stayer"));
  EXPECT_EQ(listener.next_reply(), kBlocked);
  EXPECT_THAT(run("INFO locks"), HasSubstr("lock_waiters:0"));
}

TEST_F(LockCommands, APlaceThatCannotBeGrantedGetsTokenZero) {
  Client& listener = subscriber("c");
  for (const char* trouble : {"SET k v", "CONFIG SET min-replicas-to-write 1"}) {
    run("DEL k");
    run("LOCK.ACQUIRE k me 10");
    run("LOCK.ACQUIRE k a 100 WAIT 0 NOTIFY c");
    run(trouble);
    advance(20);
    EXPECT_EQ(listener.next_reply(), message("0 a")) << trouble;
  }
}

TEST_F(LockCommands, NotifyNeedsTheRightToPublish) {
  run("ACL SETUSER app on nopass +@all ~* &mine");
  Client& app = connect();
  app.run("AUTH app x");
  EXPECT_THAT(app.run("LOCK.ACQUIRE k me 100 WAIT 0 NOTIFY theirs"), StartsWith("-NOPERM"));
  EXPECT_THAT(app.run("CACHE.GET j 100 WAIT 0 NOTIFY theirs"), StartsWith("-NOPERM"));
  EXPECT_EQ(app.run("LOCK.ACQUIRE k me 100 WAIT 0 NOTIFY mine"), token(0));
}

TEST_F(LockCommands, InfoNamesHoldersAndWaiters) {
  for (const std::string mode : {"exclusive", "shared"}) {
    run("FLUSHALL");
    run("CLIENT SETNAME billing");
    const std::string granted =
        run(mode == "shared" ? "LOCK.ACQUIRE k me 100 SHARED" : "LOCK.ACQUIRE k me 100");
    advance(20);
    Client& waiter = waiting("LOCK.ACQUIRE k you 100 LIMIT 2 WAIT 0");
    advance(10);
    const std::string address = '"' + waiter.session().peer.address + '"';
    EXPECT_EQ(
        run("LOCK.INFO k"),
        fmt::format(R"(["owner", "me", "token", {0}, "holds", 1, "ttl", 70, "waiters", 1, "mode", "{1}", )"
                    R"("limit", nil, "holders", [["owner", "me", "token", {0}, "holds", 1, "ttl", 70, )"
                    R"("age", 30, "address", {2}, "name", "billing"]], "waiting", [["owner", "you", )"
                    R"("mode", "counted", "age", 10, "address", {2}, "name", nil]]])",
                    granted, mode, address));
    waiter.disconnect();
  }
}

TEST_F(LockCommands, ListFollowsALockWhereverItGoes) {
  const auto listed = [this] { return run("LOCK.LIST 0 COUNT 100"); };
  run("HSET plain a 1");
  run("EXPIRE plain 100");
  run("LOCK.ACQUIRE a me 100");
  EXPECT_EQ(listed(), R"(["0", ["a"]])");
  run("RENAME a b");
  EXPECT_EQ(listed(), R"(["0", ["b"]])");
  run("COPY b c DB 1");
  run("SWAPDB 0 1");
  EXPECT_EQ(listed(), R"(["0", ["c"]])");
  run("LOCK.ACQUIRE d me 50 SHARED");
  EXPECT_EQ(run("LOCK.LIST 0 MATCH d*"), R"(["0", ["d"]])");
  run("SET c v");
  advance(51);
  EXPECT_EQ(listed(), R"(["0", []])");
}

TEST_F(LockCommands, ListTakesOnePageHoweverManyOtherKeysAndEndedLocksThereAre) {
  for (int i = 0; i < 600; ++i) run(fmt::format("LOCK.ACQUIRE {} me {}", i, i % 3 == 0 ? 10 : 1000));
  for (int i = 0; i < 600; ++i) {
    if (i % 3 == 1) run(fmt::format("SET {} v", i));
    if (i % 3 == 2) run(fmt::format("LOCK.RELEASE {} me", i));
  }
  run("LOCK.ACQUIRE k me 1000");
  advance(20);
  EXPECT_EQ(run("LOCK.LIST 0 COUNT 5"), R"(["0", ["k"]])");
}

}  // namespace
}  // namespace rk::test
