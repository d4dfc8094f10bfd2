// Leases and tokens when the time of day is wrong, or is set.

#include "features/persistence/durability.hpp"
#include "support.hpp"

namespace rk::test {
namespace {

constexpr int64_t kDayMs = int64_t{24} * 3600 * 1000;

TEST_F(LockCommands, AStepForwardLeavesAKeepaliveHolderItsLockAndItsLimit) {
  run("LOCK.ACQUIRE k me 90 KEEPALIVE 1000");
  Client& rival = waiting("LOCK.ACQUIRE k you 90 WAIT 0");
  advance(10);
  clock.step_ms += kDayMs;
  advance(989);
  EXPECT_EQ(rival.next_reply(), kBlocked);
  advance(10);
  EXPECT_EQ(owner(), R"("you")");
}

TEST_F(LockCommands, EveryLeaseKeepsItsLengthAtAStepEitherWay) {
  for (const int64_t step_ms : {kDayMs, -3 * kDayMs}) {
    run("LOCK.ACQUIRE k me 100");
    run("LOCK.ACQUIRE s a 50 SHARED");
    run("LOCK.ACQUIRE s b 100 SHARED");
    advance(10);
    replicated();
    clock.step_ms += step_ms;
    EXPECT_EQ(run("LOCK.ACQUIRE k you 100"), "nil");
    EXPECT_EQ(run("PTTL k"), "90");
    EXPECT_EQ(run("HPTTL s FIELDS 2 holder:a holder:b"), "[40, 90]");
    EXPECT_THAT(replicated(), testing::Contains("PEXPIREAT k " + std::to_string(engine.now() + 90)));
    advance(91);
    EXPECT_EQ(run("EXISTS k s"), "0");
  }
}

TEST_F(LockCommands, AStepDuringAPauseIsMadeUpForAtItsEnd) {
  run("LOCK.ACQUIRE k me 1000");
  Client& rival = waiting("LOCK.ACQUIRE k you 90 WAIT 0");
  run("CLIENT PAUSE 1000000000 WRITE");
  replicated();
  clock.step_ms += kDayMs;
  advance(200);
  EXPECT_THAT(replicated(), IsEmpty());
  run("CLIENT UNPAUSE");
  EXPECT_EQ(rival.next_reply(), kBlocked);
  EXPECT_EQ(run("PTTL k"), "800");
}

TEST_F(LockCommands, TokensRiseAfterARestartWithTheClockDaysBehind) {
  run("LOCK.ACQUIRE k me 100");
  rdb::AuxFields saved;
  engine.feature<Durability>().save_aux(RdbUse::kDumpFile, saved);

  TestEngine restarted;
  restarted.clock.step_ms = -2 * kDayMs;
  for (const auto& [name, value] : saved)
    restarted.engine.feature<Durability>().aux_loaded(RdbUse::kDumpFile, name, value);
  EXPECT_EQ(restarted.run("LOCK.ACQUIRE j me 100"), token(1));
}

TEST_F(LockCommands, TheCounterFollowsALockHoweverItsFieldsArrive) {
  clock.step_ms = -400 * kDayMs;
  run("HSET a holds 1 token " + token(7));
  run("HMSET a owner me redkite-lock 1");
  run("PEXPIRE a 100");
  run("DEL a");
  EXPECT_EQ(run("LOCK.ACQUIRE b me 100"), token(8));
}

}  // namespace
}  // namespace rk::test
