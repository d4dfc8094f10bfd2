#include <stdexcept>

#include "conversation/conversation.hpp"
#include "redkite/engine/call.hpp"

namespace rk::test {
namespace {

using Guarding = Conversation;

TEST_F(Guarding, StagesRunInTheirOrderWheneverTheyBeganToListen) {
  Guards& guards = engine.guards;
  const std::array stages = {&guards.redirect, &guards.failed_save, &guards.failed_aof, &guards.replication,
                             &guards.stale,    &guards.loading,     &guards.busy};
  std::deque<Subscription<&Guards::busy>> refusals;
  Client& client = connect();
  run("CLIENT PAUSE 1000 WRITE");

  for (size_t stage = stages.size(); stage-- > 0;) {
    refusals.emplace_back(*stages[stage], [stage](Call&) { return fail("ERR stage {}", stage); });
    EXPECT_EQ(client.run("SET k v"), fmt::format("-ERR stage {}", stage));
  }

  refusals.clear();
  EXPECT_EQ(client.run("SET k v"), kBlocked);
}

TEST_F(Guarding, RedirectsComeBetweenAclAndOom) {
  Client& limited = connect();
  run("ACL SETUSER reader on nopass +get ~*");
  limited.run("AUTH reader x");
  run("CONFIG SET maxmemory 1");
  const Subscription<&Guards::redirect> moved(engine.guards.redirect, [](Call&) { return fail("MOVED"); });

  EXPECT_THAT(limited.run("SET k v"), StartsWith("-NOPERM"));
  EXPECT_EQ(run("SET k v"), "-MOVED");
}

TEST_F(Guarding, APauseIsNoPermissionForAScript) {
  if (run("EVAL 'return 1' 0") != "1") GTEST_SKIP() << "built without Lua";
  for (const char* line : {"MULTI", "CLIENT PAUSE 3000 WRITE", "CONFIG SET min-replicas-to-write 1"})
    run(line);
  run_words({"EVAL", "return redis.call('SET', 'k', 'v')", "0"});

  EXPECT_THAT(run("EXEC"), StartsWith("[+OK, +OK, -NOREPLICAS"));
  EXPECT_EQ(run("EXISTS k"), "0");
  EXPECT_THAT(run("SET k v"), StartsWith("-NOREPLICAS"));
}

TEST_F(Guarding, DelayedWritersAreNoPermissionToHandALockOver) {
  Client& waiter = connect();
  ASSERT_NE(run("LOCK.ACQUIRE door first 100"), "nil");
  ASSERT_EQ(waiter.run("LOCK.ACQUIRE door second 100 WAIT 1000"), kBlocked);
  const Subscription<&Guards::postpone> delay(engine.guards.postpone, [](const Call& call, bool& postponed) {
    postponed |= (call.flags() & kWrite) != 0;
  });
  run("CONFIG SET min-replicas-to-write 1");

  advance(200);

  EXPECT_THAT(waiter.next_reply(), StartsWith("-NOREPLICAS"));
}

TEST_F(Guarding, ARefusedExecEndsItsTransaction) {
  Client& client = connect();
  client.run("MULTI");
  client.run("SET k v");
  run("CONFIG SET min-replicas-to-write 1");

  EXPECT_THAT(client.run("EXEC"), StartsWith("-EXECABORT Transaction discarded because of: NOREPLICAS"));
  EXPECT_EQ(client.run("GET k"), "nil");
}

TEST_F(Guarding, AHandlerThatThrowsCostsOnlyItsClient) {
  static constexpr Command kRows[] = {
      {"throw", [](Call&) -> Status { throw std::runtime_error("broken"); }, exactly(1), 0, {}, "", ""}};
  engine.commands.add(Group::kServer, kRows);
  Client& client = connect();

  for (const char* line : {"MULTI", "SET a 1", "THROW", "SET b 2", "EXEC"}) client.run(line);

  EXPECT_EQ(client.session().closing, Session::Closing::kNow);
  EXPECT_EQ(run("SET c 3"), "+OK");
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "SET a 1", "SET b 2", "EXEC", "SET c 3"));
}

TEST_F(Guarding, AnExceptionFromAHookLeavesTheDispatcherInOrder) {
  Client& client = connect();
  {
    const Subscription<&Hooks::before_run> broken(engine.hooks.before_run,
                                                  [](Call&) { throw std::runtime_error("broken"); });
    EXPECT_THROW(client.run("PING"), std::runtime_error);
  }

  EXPECT_FALSE(client.session().running);
  EXPECT_FALSE(engine.journal.inside_unit());
  // Waiters are served only by the outermost call of the dispatcher.
  client.run("BLPOP jobs 0");
  engine.dispatcher.receive(connect().session(), "RPUSH jobs a\r\nLPOP jobs\r\n");
  end_turn();
  EXPECT_EQ(client.next_reply(), R"(["jobs", "a"])");
}

TEST_F(Guarding, AnExceptionWhileAWaiterIsServedStrandsNobody) {
  Client& client = connect();
  client.run("BLPOP jobs 0");
  {
    const Subscription<&Hooks::before_run> broken(engine.hooks.before_run, [](Call& call) {
      if (call.origin() == Origin::kRetry) throw std::runtime_error("broken");
    });
    EXPECT_THROW(run("RPUSH jobs a"), std::runtime_error);
  }

  connect().run("PING");
  EXPECT_EQ(client.next_reply(), R"(["jobs", "a"])");
}

}  // namespace
}  // namespace rk::test
