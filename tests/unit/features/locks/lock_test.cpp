#include "features/persistence/durability.hpp"
#include "support.hpp"

namespace rk::test {
namespace {

constexpr int64_t kHourUs = int64_t{3600} * 1'000'000;

TEST_F(LockCommands, ALockIsAHashAndReplicatesAsOne) {
  EXPECT_EQ(run("LOCK.ACQUIRE k me 100"), token(0));
  EXPECT_EQ(run("LOCK.ACQUIRE k you 100"), "nil");
  EXPECT_THAT(run("LOCK.INFO k"), StartsWith(R"(["owner", "me", "token", )" + token(0) +
                                             R"(, "holds", 1, "ttl", 100, "waiters", 0, )"));
  EXPECT_EQ(run("LOCK.RELEASE k you"), "nil");
  EXPECT_EQ(run("LOCK.RELEASE k me"), "0");
  EXPECT_EQ(run("LOCK.RELEASE k me"), "nil");
  EXPECT_EQ(run("LOCK.INFO k"), "nil");
  EXPECT_THAT(events(), ElementsAre("hset k", "expire k", "del k"));
  EXPECT_THAT(replicated(),
              ElementsAre("MULTI", "HSET k redkite-lock 1 owner me token " + token(0) + " holds 1",
                          "PEXPIREAT k " + at(100), "EXEC", "DEL k"));
}

TEST_F(LockCommands, RetriesAreHarmless) {
  run("LOCK.ACQUIRE k me 100");
  replicated();
  EXPECT_EQ(run("LOCK.ACQUIRE k me 50"), token(0));
  EXPECT_EQ(run("LOCK.EXTEND k me 50"), "1");
  EXPECT_THAT(replicated(), IsEmpty());
  EXPECT_EQ(run("LOCK.RELEASE k me TOKEN " + token(0)), "0");
  EXPECT_EQ(run("LOCK.ACQUIRE k me 100"), token(1));
  EXPECT_EQ(run("LOCK.RELEASE k me TOKEN " + token(0)), "nil");
  EXPECT_EQ(run("LOCK.EXTEND k me 500 TOKEN " + token(0)), "0");
  EXPECT_EQ(run("LOCK.EXTEND k me 500 TOKEN " + token(1)), "1");
  EXPECT_EQ(run("PTTL k"), "500");
}

TEST_F(LockCommands, ReentrantAddsHoldsWhateverTheOwnersLength) {
  for (const std::string& me : {std::string("me"), std::string(300, 'm')}) {
    const std::string first = run("LOCK.ACQUIRE k " + me + " 100 REENTRANT");
    replicated();
    EXPECT_EQ(run("LOCK.ACQUIRE k " + me + " 100 REENTRANT"), first);
    EXPECT_EQ(run("LOCK.RELEASE k " + me), "1");
    EXPECT_EQ(run("LOCK.RELEASE k " + me), "0");
    EXPECT_THAT(replicated(), ElementsAre("HSET k holds 2", "HSET k holds 1", "DEL k"));
  }
}

TEST_F(LockCommands, TheNextWaiterGetsAFullLeaseHoweverTheLockEnded) {
  for (const char* ending : {"LOCK.RELEASE k me", "DEL k", "RENAME k other", "MOVE k 1", "SWAPDB 0 2",
                             "FLUSHDB", "FLUSHALL", "PEXPIRE k -1"}) {
    run("FLUSHALL");
    run("LOCK.ACQUIRE k me 100");
    Client& waiter = waiting("LOCK.ACQUIRE k you 700 WAIT 0");
    advance(10);
    run(ending);
    EXPECT_EQ(waiter.next_reply(), std::to_string(clock.unix_us())) << ending;
    EXPECT_EQ(run("PTTL k"), "700") << ending;
  }
}

TEST_F(LockCommands, AnOverwriteGivesWaitersAnError) {
  run("LOCK.ACQUIRE k me 100");
  Client& waiter = waiting("LOCK.ACQUIRE k you 100 WAIT 0");
  run("SET k v");
  EXPECT_THAT(waiter.next_reply(), StartsWith("-WRONGTYPE"));
}

TEST_F(LockCommands, AFreeKeyWithWaitersRefusesNewcomersInMulti) {
  run("LOCK.ACQUIRE k me 100");
  Client& waiter = waiting("LOCK.ACQUIRE k you 100 WAIT 0");
  run("MULTI");
  run("LOCK.RELEASE k me");
  run("LOCK.ACQUIRE k me 100 WAIT 0");
  EXPECT_EQ(run("EXEC"), "[0, nil]");
  EXPECT_EQ(waiter.next_reply(), token(1));
}

TEST_F(LockCommands, OtherKindsOfWaiterAreNotInLine) {
  waiting("BLPOP k 0");
  EXPECT_EQ(run("LOCK.ACQUIRE k me 100"), token(0));
  EXPECT_THAT(run("LOCK.INFO k"), HasSubstr(R"("waiters", 0)"));
}

TEST_F(LockCommands, AnOwnersDuplicateWaitersAreGrantedTogether) {
  run("LOCK.ACQUIRE k me 100");
  Client& first = waiting("LOCK.ACQUIRE k a 100 WAIT 0");
  Client& other = waiting("LOCK.ACQUIRE k b 100 WAIT 0");
  Client& again = waiting("LOCK.ACQUIRE k a 100 WAIT 0");
  run("LOCK.RELEASE k me");
  EXPECT_EQ(first.next_reply(), token(1));
  EXPECT_EQ(again.next_reply(), token(1));
  EXPECT_EQ(other.next_reply(), kBlocked);
  EXPECT_EQ(run("LOCK.RELEASE k a"), "0");
  EXPECT_EQ(other.next_reply(), token(2));
}

TEST_F(LockCommands, AnOwnersWaitersOnOtherLocksStayInTheirLines) {
  run("LOCK.ACQUIRE k me 100");
  run("LOCK.ACQUIRE j me 100");
  Client& moved = waiting("LOCK.ACQUIRE k a 100 WAIT 5");
  advance(10);
  EXPECT_EQ(moved.next_reply(), "nil");
  EXPECT_EQ(moved.run("LOCK.ACQUIRE j a 100 WAIT 0"), kBlocked);
  Client& first = waiting("LOCK.ACQUIRE k a 100 WAIT 0");
  waiting("LOCK.ACQUIRE k a 100 WAIT 0").disconnect();
  run("LOCK.RELEASE k me");
  EXPECT_EQ(first.next_reply(), token(10'000));
  EXPECT_EQ(moved.next_reply(), kBlocked);
}

TEST_F(LockCommands, APrimaryThatRefusesWritesHandsNoLockOn) {
  run("LOCK.ACQUIRE k me 100");
  Client& first = waiting("LOCK.ACQUIRE k a 100 WAIT 0");
  Client& second = waiting("LOCK.ACQUIRE k b 100 WAIT 0");
  run("CONFIG SET min-replicas-to-write 1");
  advance(120);
  EXPECT_THAT(first.next_reply(), StartsWith("-NOREPLICAS"));
  EXPECT_THAT(second.next_reply(), StartsWith("-NOREPLICAS"));
  EXPECT_EQ(run("EXISTS k"), "0");
}

TEST_F(LockCommands, KeepaliveDoesNotRenewWhileReplicasAreMissing) {
  run("LOCK.ACQUIRE k me 90 KEEPALIVE 1000");
  run("CONFIG SET min-replicas-to-write 1");
  advance(50);
  EXPECT_EQ(run("PTTL k"), "40");
  run("CONFIG SET min-replicas-to-write 0");
  advance(10);
  EXPECT_EQ(run("PTTL k"), "90");
  run("CONFIG SET min-replicas-to-write 1");
  advance(100);
  EXPECT_EQ(run("EXISTS k"), "0");
}

TEST_F(LockCommands, KeepaliveRenewsUntilItsLimit) {
  run("LOCK.ACQUIRE k me 90 KEEPALIVE 1000");
  run("WATCH k");
  replicated();
  advance(30);
  EXPECT_THAT(replicated(), ElementsAre("PEXPIREAT k " + at(120)));
  run("MULTI");
  EXPECT_EQ(run("EXEC"), "[]");
  advance(969);
  EXPECT_EQ(owner(), R"("me")");
  advance(2);
  EXPECT_EQ(owner(), "nil");
}

TEST_F(LockCommands, AskingAgainNeverShortensKeepalive) {
  run("LOCK.ACQUIRE k me 90 KEEPALIVE 10");
  run("LOCK.ACQUIRE k me 90 KEEPALIVE 1000");
  run("LOCK.ACQUIRE k me 90 KEEPALIVE 10");
  advance(999);
  EXPECT_EQ(owner(), R"("me")");
}

TEST_F(LockCommands, KeepaliveEndsWithItsConnection) {
  Client& holder = connect();
  holder.run("LOCK.ACQUIRE k me 90 KEEPALIVE 100000");
  Client& waiter = waiting("LOCK.ACQUIRE k you 90 WAIT 0");
  advance(900);
  EXPECT_EQ(owner(), R"("me")");
  holder.disconnect();
  advance(91);
  EXPECT_NE(waiter.next_reply(), kBlocked);
  EXPECT_EQ(owner(), R"("you")");
}

TEST_F(LockCommands, KeepaliveIsForOneAcquisition) {
  Client& holder = connect();
  holder.run("LOCK.ACQUIRE k me 90 KEEPALIVE 100000");
  EXPECT_EQ(holder.session().idle_timeout_exemptions, 1);
  run("LOCK.RELEASE k me");
  EXPECT_EQ(holder.session().idle_timeout_exemptions, 0);
  holder.run("LOCK.ACQUIRE k me 90 KEEPALIVE 100000");
  run("DEL k");
  holder.run("LOCK.ACQUIRE k me 90");
  advance(91);
  EXPECT_EQ(owner(), "nil");
  EXPECT_EQ(holder.session().idle_timeout_exemptions, 0);
}

TEST_F(LockCommands, NothingIsRenewedOrHandedOverDuringAPause) {
  run("LOCK.ACQUIRE kept me 900 KEEPALIVE 100000");
  run("LOCK.ACQUIRE k me 100");
  Client& impatient = waiting("LOCK.ACQUIRE k a 100 WAIT 200");
  Client& patient = waiting("LOCK.ACQUIRE k b 1000 WAIT 0");
  replicated();
  run("CLIENT PAUSE 500 WRITE");
  advance(499);
  EXPECT_EQ(impatient.next_reply(), "nil");
  EXPECT_EQ(patient.next_reply(), kBlocked);
  EXPECT_THAT(replicated(), IsEmpty());
  advance(1);
  EXPECT_EQ(patient.next_reply(), token(500'000));
  advance(2000);
  EXPECT_EQ(run("EXISTS kept"), "1");
}

TEST_F(LockCommands, FullMemoryNeitherEvictsNorTrapsALock) {
  run("LOCK.ACQUIRE k me 100");
  run("SET plain v");
  run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
  EXPECT_THAT(run("LOCK.ACQUIRE other me 100"), StartsWith("-OOM"));
  EXPECT_EQ(run("EXISTS plain"), "0");
  EXPECT_EQ(run("LOCK.EXTEND k me 200"), "1");
  EXPECT_EQ(run("LOCK.RELEASE k me"), "0");
}

TEST_F(LockCommands, TheCounterFollowsFilesButNotDamagedOnes) {
  Durability& durability = engine.feature<Durability>();
  durability.aux_loaded(RdbUse::kDumpFile, "redkite-fence", token(kHourUs));
  durability.aux_loaded(RdbUse::kDumpFile, "redkite-fence", "9000000000000000");
  durability.data_loaded();
  EXPECT_EQ(run("LOCK.ACQUIRE a me 100"), token(kHourUs + 1));
  run("HSET a token " + token(2 * kHourUs));
  durability.data_loaded();
  EXPECT_EQ(run("LOCK.ACQUIRE b me 100"), token(2 * kHourUs + 1));
  rdb::AuxFields saved;
  durability.save_aux(RdbUse::kDumpFile, saved);
  EXPECT_THAT(saved, testing::Contains(testing::Pair("redkite-fence", token(2 * kHourUs + 1))));
}

TEST_F(LockCommands, BadArgumentsChangeNothing) {
  for (const char* line : {"LOCK.ACQUIRE k me 0",
                           "LOCK.ACQUIRE k me -1",
                           "LOCK.ACQUIRE k me 1.5",
                           "LOCK.ACQUIRE k me 9223372036854775807",
                           "LOCK.ACQUIRE k '' 100",
                           "LOCK.ACQUIRE k me 100 WAIT",
                           "LOCK.ACQUIRE k me 100 WAIT -1",
                           "LOCK.ACQUIRE k me 100 KEEPALIVE 0",
                           "LOCK.ACQUIRE k me 100 NX",
                           "LOCK.ACQUIRE k me 100 LIMIT 0",
                           "LOCK.ACQUIRE k me 100 LIMIT 2 SHARED",
                           "LOCK.ACQUIRE k me 100 NOTIFY c",
                           "LOCK.MACQUIRE 0 k me 100",
                           "LOCK.MACQUIRE 2 k me 100",
                           "LOCK.MACQUIRE 1025 k me 100",
                           "LOCK.MACQUIRE 1 k me 100 SHARED",
                           "LOCK.LIST x",
                           "LOCK.LIST 0 TYPE hash",
                           "LOCK.EXTEND k me 0",
                           "LOCK.EXTEND k me 1 TOKEN",
                           "LOCK.RELEASE k me TOKEN x"}) {
    EXPECT_THAT(run(line), StartsWith("-ERR")) << line;
  }
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_F(LockCommands, AnOverwrittenLockGivesAnErrorAndChangesNothing) {
  for (const char* damage :
       {"HSET k holds 0", "HSET k token x", "HSET k extra 1", "HDEL k owner", "HSET k redkite-lock 2",
        "HSET k redkite-lock 3", "PERSIST k", "HEXPIRE k 50 FIELDS 1 holds", "SET k me PX 100"}) {
    run("DEL k");
    run("LOCK.ACQUIRE k me 100");
    run(damage);
    replicated();
    for (const char* line :
         {"LOCK.ACQUIRE k me 500 WAIT 0", "LOCK.EXTEND k me 500", "LOCK.RELEASE k me", "LOCK.INFO k"}) {
      EXPECT_THAT(run(line), StartsWith("-WRONGTYPE")) << damage << ", then " << line;
    }
    EXPECT_THAT(replicated(), IsEmpty()) << damage;
  }
}

}  // namespace
}  // namespace rk::test
