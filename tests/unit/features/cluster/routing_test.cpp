// One node, whose view of its cluster the tests change by hand.

#include "conversation/conversation.hpp"
#include "features/cluster/cluster.hpp"

namespace rk::test {
namespace {

using cluster::Node;

// "a" is in slot 15495, which starts as ours, and "c" in 7365, which is ours too. "b" is the other node's.
constexpr int kSlotOfA = 15495;
constexpr int kSlotOfB = 3300;
const std::string kMovedA = "-MOVED 15495 10.0.0.2:7000";
const std::string kMovedB = "-MOVED 3300 10.0.0.2:7000";
const std::string kAskA = "-ASK 15495 10.0.0.2:7000";
const std::string kCrossSlot = "-CROSSSLOT Keys in request don't hash to the same slot";
const std::string kTryAgain = "-TRYAGAIN Multiple keys request during rehashing of slot";
const std::string kClusterDown = "-CLUSTERDOWN The cluster is down";

class Routed : public Conversation {
 protected:
  Routed() : Conversation("--cluster-enabled yes") {
    other.address = {.ip = "10.0.0.2", .port = 7000};
    topology.make_primary(other);
    for (int slot = 0; slot < kHashSlotCount; ++slot) topology.assign(slot, slot < 5000 ? &other : &myself);
    topology.is_up = true;
    announce();
  }

  void announce() {
    topology.signals.changed();
    end_turn();
  }
  void migrate_a() {
    topology.set_migrating(kSlotOfA, &other);
    announce();
  }
  void import_b() {
    topology.set_importing(kSlotOfB, &other);
    announce();
  }
  void lose_a() {
    topology.assign(kSlotOfA, &other);
    topology.set_migrating(kSlotOfA, nullptr);
    cluster::SlotSet lost;
    lost.add(kSlotOfA);
    topology.signals.slots_lost(lost);
    topology.signals.changed();
  }
  void regain_a() {
    topology.assign(kSlotOfA, &myself);
    announce();
  }
  void become_replica() {
    topology.move_slots(myself, &other);
    topology.make_replica(myself, &other);
    announce();
  }
  void go_down() {
    other.health = cluster::Health::kFailed;
    topology.is_up = false;
    announce();
  }
  void fill_slot_of_a(int count) {
    for (int number = 0; number < count; ++number) run(fmt::format("SET {{a}}{} v", number));
  }

  cluster::Topology& topology = cluster::topology_of(engine);
  Node& myself = topology.myself();
  Node& other = topology.add(std::string(cluster::kIdLength, '2'));
};

TEST_F(Routed, ServesItsOwnSlotsAndRedirectsTheRest) {
  EXPECT_EQ(run("SET a 1"), "+OK");
  EXPECT_EQ(run("SET b 1"), kMovedB);
  EXPECT_EQ(run("MGET a {a}2"), R"(["1", nil])");
  EXPECT_EQ(run("MGET a c"), kCrossSlot);
  EXPECT_EQ(run("OBJECT ENCODING b"), kMovedB);
  EXPECT_EQ(run("XREAD COUNT 1 STREAMS b 0"), kMovedB);
  EXPECT_EQ(run("SORT a STORE c"), kCrossSlot);
  EXPECT_EQ(run("DBSIZE"), "1");
  topology.assign(kSlotOfB, nullptr);
  EXPECT_EQ(run("GET b"), "-CLUSTERDOWN Hash slot not served");
}

TEST_F(Routed, WhileDownServesOnlyWhatTheSettingsAllow) {
  go_down();
  EXPECT_EQ(run("GET a"), kClusterDown);
  EXPECT_EQ(run("SPUBLISH a x"), "0");
  run("CONFIG SET cluster-allow-reads-when-down yes cluster-allow-pubsubshard-when-down no");
  EXPECT_EQ(run("GET a"), "nil");
  EXPECT_EQ(run("SET a 1"), kClusterDown + " and only accepts read commands");
  EXPECT_EQ(run("SPUBLISH a x"), kClusterDown);
}

TEST_F(Routed, TheSourceServesOnlyTheKeysThatItStillHas) {
  run("SET a 1");
  run("SET {a}short 1 PX 5");
  run("DEBUG SET-ACTIVE-EXPIRE 0");
  migrate_a();
  advance(10);
  EXPECT_EQ(run("INCR a"), "2");
  EXPECT_EQ(run("SET {a}new 1"), kAskA);
  EXPECT_EQ(run("INCR {a}short"), kAskA);
  EXPECT_EQ(run("MGET a {a}new"), kTryAgain);
  EXPECT_EQ(run("SPUBLISH {a}channel x"), "0");
  EXPECT_EQ(run("MIGRATE 127.0.0.1 1 {a}new 0 1"), "+NOKEY");
  EXPECT_EQ(run("SET c 1"), "+OK");
}

TEST_F(Routed, AskingHoldsForOneCommandOrTransaction) {
  import_b();
  EXPECT_EQ(run("SET b 1"), kMovedB);
  run("ASKING");
  EXPECT_EQ(run("SET b 1"), "+OK");
  EXPECT_EQ(run("GET b"), kMovedB);
  run("ASKING");
  EXPECT_EQ(run("MGET b {b}2"), kTryAgain);
  EXPECT_EQ(run("GET b"), kMovedB);
  run("ASKING");
  run("ASKING");
  run("MULTI");
  run("INCR b");
  run("INCR b");
  EXPECT_EQ(run("EXEC"), "[2, 3]");
  EXPECT_EQ(run("GET b"), kMovedB);
  EXPECT_THAT(run("RESTORE-ASKING {b}2 0 damaged"), StartsWith("-ERR DUMP payload"));
}

TEST_F(Routed, AskingSurvivesAPause) {
  import_b();
  Client& client = connect();
  client.run("ASKING");
  run("CLIENT PAUSE 100 WRITE");
  EXPECT_EQ(client.run("SET b 1"), kBlocked);
  advance(200);
  EXPECT_EQ(client.next_reply(), "+OK");
}

TEST_F(Routed, ATransactionIsRoutedAsAWhole) {
  run("MULTI");
  run("SET a 1");
  run("SET c 1");
  EXPECT_EQ(run("EXEC"), kCrossSlot);
  EXPECT_EQ(run("EXEC"), "-ERR EXEC without MULTI");
  run("MULTI");
  EXPECT_EQ(run("SET b 1"), kMovedB);
  EXPECT_THAT(run("EXEC"), StartsWith("-EXECABORT"));
  run("MULTI");
  run("SET a 1");
  lose_a();
  EXPECT_EQ(run("EXEC"), kMovedA);
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_F(Routed, AReplicaServesReadsOnlyAfterReadonly) {
  become_replica();
  EXPECT_EQ(run("GET a"), kMovedA);
  EXPECT_EQ(run("SPUBLISH a x"), "0");
  run("READONLY");
  EXPECT_THAT(run("CLIENT INFO"), HasSubstr(" flags=r "));
  EXPECT_EQ(run("GET a"), "nil");
  EXPECT_EQ(run("SET a 1"), kMovedA);
  run("READWRITE");
  EXPECT_EQ(run("GET a"), kMovedA);
  run("READONLY");
  run("RESET");
  EXPECT_EQ(run("GET a"), kMovedA);
}

TEST_F(Routed, HasOneDatabase) {
  EXPECT_EQ(run("SELECT 0"), "+OK");
  EXPECT_EQ(run("SELECT 1"), "-ERR SELECT is not allowed in cluster mode");
  EXPECT_EQ(run("MOVE a 1"), "-ERR MOVE is not allowed in cluster mode");
  EXPECT_EQ(run("SWAPDB 0 0"), "-ERR SWAPDB is not allowed in cluster mode");
  EXPECT_EQ(run("CONFIG GET databases"), R"(["databases", "1"])");
}

TEST_F(Routed, ScriptsReachOnlyThisNodesKeysAndWithAShebangOnlyOneSlot) {
  if (engine.commands.find("eval") == nullptr) GTEST_SKIP() << "Built without Lua";
  const auto eval = [this](const std::string& shebang, const std::string& key) {
    return run_words({"EVAL", shebang + "return redis.call('INCR', ARGV[1])", "1", "a", key});
  };
  EXPECT_EQ(eval("", "c"), "1");
  EXPECT_THAT(eval("", "b"), StartsWith("-ERR Script attempted to access a non local key"));
  EXPECT_EQ(eval("#!lua\n", "{a}2"), "1");
  EXPECT_THAT(eval("#!lua\n", "c"), StartsWith("-ERR Script attempted to access keys that do not hash"));
  EXPECT_EQ(eval("#!lua flags=allow-cross-slot-keys\n", "c"), "2");
  EXPECT_THAT(eval("#!lua flags=no-cluster\n", "a"), StartsWith("-ERR Can not run script on cluster"));
}

TEST_F(Routed, BlockedClientsAreRedirectedWhenTheSlotHasGone) {
  Client& moved = connect();
  Client& unmoved = connect();
  moved.run("BLPOP a 0");
  unmoved.run("BLPOP c 0");
  migrate_a();
  EXPECT_EQ(moved.next_reply(), kBlocked);
  lose_a();
  end_turn();
  EXPECT_EQ(moved.next_reply(), kMovedA);
  EXPECT_EQ(unmoved.next_reply(), kBlocked);
  go_down();
  EXPECT_EQ(unmoved.next_reply(), kClusterDown);
}

TEST_F(Routed, AClientMayBlockOnASlotThatIsArriving) {
  import_b();
  Client& client = connect();
  client.run("ASKING");
  client.run("BLPOP b 0");
  announce();
  run("ASKING");
  run("RPUSH b x");
  EXPECT_EQ(client.next_reply(), R"(["b", "x"])");
  EXPECT_EQ(client.run("LLEN b"), kMovedB);
}

TEST_F(Routed, SubscribersOfAShardChannelAreToldWhenItsSlotLeavesTheShard) {
  Client& client = connect();
  EXPECT_EQ(client.run("SSUBSCRIBE b"), kMovedB);
  client.run("SSUBSCRIBE a");
  client.run("SSUBSCRIBE c");
  lose_a();
  EXPECT_EQ(client.next_reply(), R"(["sunsubscribe", "a", 1])");
  become_replica();
  EXPECT_EQ(client.next_reply(), kBlocked);
  EXPECT_EQ(run("PUBSUB SHARDCHANNELS"), R"(["c"])");
}

TEST_F(Routed, ALostSlotsKeysAreDeletedHereAndOnReplicasWithoutEvents) {
  fill_slot_of_a(1000);
  run("SET c 1");
  replicated();
  events();
  lose_a();
  EXPECT_EQ(run("CLUSTER COUNTKEYSINSLOT 15495"), "0");
  advance(10);
  EXPECT_EQ(run("KEYS *"), R"(["c"])");
  EXPECT_THAT(replicated(), testing::AllOf(testing::SizeIs(1000), testing::Each(StartsWith("UNLINK {a}"))));
  EXPECT_THAT(events(), IsEmpty());
}

TEST_F(Routed, ASlotThatComesBackHasNoneOfItsOldKeys) {
  fill_slot_of_a(1000);
  lose_a();
  topology.set_importing(kSlotOfA, &other);
  topology.signals.changed();
  EXPECT_EQ(engine.keyspace.key_count(0), 0);
  run("ASKING");
  run("SET a new");
  advance(200);
  EXPECT_EQ(run("CLUSTER GETKEYSINSLOT 15495 10"), R"(["a"])");
}

TEST_F(Routed, ALockThatHasMigratedIsNotGivenAwayAgain) {
  Client& blocked = connect();
  Client& notified = connect();
  Client& listener = connect();
  run("LOCK.ACQUIRE a first 10000");
  blocked.run("LOCK.ACQUIRE a second 10000 WAIT 0");
  listener.run("SUBSCRIBE grants");
  notified.run("LOCK.ACQUIRE a third 10000 WAIT 0 NOTIFY grants");
  migrate_a();
  EXPECT_EQ(listener.next_reply(), kBlocked);
  run("DEL a");  // As MIGRATE does.
  EXPECT_EQ(blocked.next_reply(), kAskA);
  EXPECT_EQ(listener.next_reply(), R"(["message", "grants", "0 third"])");
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_F(Routed, PlacesInLineEndWhenTheClusterGoesDownAndRenewalsStop) {
  Client& listener = connect();
  listener.run("SUBSCRIBE grants");
  run("LOCK.ACQUIRE a first 300 KEEPALIVE 60000");
  run("LOCK.ACQUIRE a second 300 WAIT 0 NOTIFY grants");
  go_down();
  EXPECT_EQ(listener.next_reply(), R"(["message", "grants", "0 second"])");
  advance(400);
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_F(Routed, ALockUnderKeepaliveLeavesWithAllOfItsTime) {
  run("LOCK.ACQUIRE a first 300 KEEPALIVE 60000");
  run("LOCK.ACQUIRE {a}plain first 300");
  migrate_a();
  EXPECT_THAT(run("MIGRATE 127.0.0.1 no-port '' 0 1 KEYS a {a}plain"), StartsWith("-IOERR"));
  EXPECT_EQ(run("PTTL a"), "60000");
  EXPECT_EQ(run("PTTL {a}plain"), "300");
}

TEST_F(Routed, TicketsAreVoidOnceTheirSlotStartsToMove) {
  const auto ticket_in = [](const std::string& reply) { return reply.substr(reply.rfind(' ') + 1, 16); };
  const std::string of_a = ticket_in(run("CACHE.GET a 10000"));
  const std::string of_c = ticket_in(run("CACHE.GET c 10000"));
  Client& waiter = connect();
  waiter.run("CACHE.GET a 10000 WAIT 0");
  migrate_a();
  EXPECT_EQ(waiter.next_reply(), kAskA);
  lose_a();
  regain_a();
  EXPECT_EQ(run("CACHE.SET a " + of_a + " stale 1000"), "nil");
  EXPECT_EQ(run("CACHE.SET c " + of_c + " fresh 1000"), "+OK");
}

TEST_F(Routed, CacheClearActsOnAllOfThisNodesSlots) {
  run("SET b:{a} 1");
  run("SET b:{c} 1");
  replicated();
  EXPECT_EQ(run("CACHE.CLEAR b x"), "2");
  EXPECT_THAT(replicated(), testing::UnorderedElementsAre("MULTI", "UNLINK b:{a}", "UNLINK b:{c}", "EXEC"));
}

TEST_F(Routed, SlotStatsCountWhatIsEnabled) {
  run("SET a 1");
  EXPECT_EQ(run("CLUSTER SLOT-STATS SLOTSRANGE 4999 5000"), R"([[5000, ["key-count", 0]]])");
  EXPECT_EQ(run("CLUSTER SLOT-STATS ORDERBY key-count LIMIT 1"), R"([[15495, ["key-count", 1]]])");
  run("CONFIG SET cluster-slot-stats-enabled 'net mem'");
  run("GET a");
  const std::string stats = R"([[15495, ["key-count", 1, "memory-bytes", 9, "network-bytes-in", {}, )"
                            R"("network-bytes-out", {}]]])";
  EXPECT_EQ(run("CLUSTER SLOT-STATS ORDERBY network-bytes-in LIMIT 1"),
            fmt::format(fmt::runtime(stats), 20, 7));
  run("CONFIG RESETSTAT");
  EXPECT_EQ(run("CLUSTER SLOT-STATS SLOTSRANGE 15495 15495"), fmt::format(fmt::runtime(stats), 0, 0));
}

}  // namespace
}  // namespace rk::test
