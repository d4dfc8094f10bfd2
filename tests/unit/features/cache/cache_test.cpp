#include <set>

#include "conversation/conversation.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk::test {
namespace {

const std::string kBusy = R"(["busy", nil, nil])";

std::string hit(const std::string& value) { return R"(["hit", ")" + value + R"(", nil])"; }

std::string ticket_in(const std::string& reply, const std::string& status = "miss") {
  EXPECT_THAT(reply, StartsWith("[\"" + status));
  const size_t start = reply.rfind(' ') + 1;
  return reply.substr(start, reply.size() - start - 1);
}

class CacheCommands : public Conversation {};

TEST_F(CacheCommands, OneCallerRebuildsAndWaitersGetItsValue) {
  const std::string ticket = ticket_in(run("CACHE.GET k 100"));
  EXPECT_EQ(run("CACHE.GET k 100"), kBusy);
  Client& waiter = connect();
  EXPECT_EQ(waiter.run("CACHE.GET k 100 WAIT 0"), kBlocked);
  EXPECT_EQ(run("CACHE.SET k " + ticket + " v 500"), "+OK");
  EXPECT_EQ(waiter.next_reply(), hit("v"));
  EXPECT_EQ(run("CACHE.SET k " + ticket + " again 500"), "nil");
  EXPECT_THAT(run("INFO stats"), HasSubstr("keyspace_hits:1\r\nkeyspace_misses:2\r\n"));
  EXPECT_THAT(events(), ElementsAre("set k", "expire k"));
  EXPECT_THAT(replicated(), ElementsAre("SET k v PXAT " + std::to_string(FakeClock::kStart + 500)));
}

TEST_F(CacheCommands, TheTicketPassesOnAtAnAbortOrItsLeasesEnd) {
  const std::string first = ticket_in(run("CACHE.GET k 100"));
  Client& second = connect();
  Client& third = connect();
  Client& impatient = connect();
  second.run("CACHE.GET k 100 WAIT 0");
  third.run("CACHE.GET k 100 WAIT 0");
  impatient.run("CACHE.GET k 100 WAIT 150");
  run("WATCH k");
  EXPECT_EQ(run("CACHE.ABORT k " + first), "1");
  EXPECT_EQ(run("CACHE.ABORT k " + first), "0");
  const std::string late = ticket_in(second.next_reply());
  EXPECT_EQ(third.next_reply(), kBlocked);
  advance(100);
  EXPECT_GT(ticket_in(third.next_reply()), late);
  EXPECT_EQ(run("CACHE.SET k " + first + " v 500"), "nil");
  advance(50);
  EXPECT_EQ(impatient.next_reply(), kBusy);
  run("MULTI");
  run("CACHE.GET k 100 WAIT 0");
  EXPECT_EQ(run("EXEC"), "[" + kBusy + "]");
}

TEST_F(CacheCommands, ALoadThatOutlastsItsLeaseStillStoresAndTheFirstStoreWins) {
  const std::string slow = ticket_in(run("CACHE.GET k 200"));
  advance(200);
  const std::string second = ticket_in(run("CACHE.GET k 200"));
  Client& waiter = connect();
  waiter.run("CACHE.GET k 200 WAIT 0");
  advance(100);
  EXPECT_EQ(run("CACHE.SET other " + slow + " v 500"), "nil");
  EXPECT_EQ(run("CACHE.SET k " + slow + " v 500"), "+OK");
  EXPECT_EQ(waiter.next_reply(), hit("v"));
  EXPECT_EQ(run("CACHE.SET k " + second + " w 500"), "nil");
  EXPECT_THAT(run("INFO locks"), HasSubstr("cache_tickets:0"));
}

TEST_F(CacheCommands, ALateTicketEndsAtAnInvalidationOrAfterAMinute) {
  const std::string deleted = ticket_in(run("CACHE.GET a 10"));
  const std::string in_time = ticket_in(run("CACHE.GET b 10"));
  const std::string too_late = ticket_in(run("CACHE.GET c 10"));
  advance(60'009);
  run("DEL a");
  EXPECT_EQ(run("CACHE.SET a " + deleted + " v 500"), "nil");
  EXPECT_EQ(run("CACHE.SET b " + in_time + " v 500"), "+OK");
  advance(1);
  EXPECT_EQ(run("CACHE.SET c " + too_late + " v 500"), "nil");
}

TEST_F(CacheCommands, AbortingALateTicketLeavesTheLeasedOne) {
  const std::string late = ticket_in(run("CACHE.GET k 10"));
  advance(10);
  ticket_in(run("CACHE.GET k 100"));
  EXPECT_EQ(run("CACHE.ABORT k " + late), "1");
  EXPECT_EQ(run("CACHE.GET k 100"), kBusy);
}

TEST_F(CacheCommands, NotifyPublishesTheKeyOnceWhenItIsWorthAskingAgain) {
  Client& listener = connect();
  listener.run("SUBSCRIBE c");
  const std::vector<std::function<void(const std::string&)>> endings = {
      [this](const std::string& ticket) { run("CACHE.SET k " + ticket + " v 500"); },
      [this](const std::string& ticket) { run("CACHE.ABORT k " + ticket); },
      [this](const std::string&) { run("DEL k"); }, [this](const std::string&) { advance(100); }};
  for (const auto& end : endings) {
    run("DEL k");
    const std::string ticket = ticket_in(run("CACHE.GET k 100 WAIT 500 NOTIFY c"));
    EXPECT_EQ(run("CACHE.GET k 100 WAIT 500 NOTIFY c"), kBusy);
    EXPECT_EQ(run("CACHE.GET k 100 WAIT 500 NOTIFY c"), kBusy);
    EXPECT_EQ(listener.next_reply(), kBlocked);
    end(ticket);
    EXPECT_EQ(listener.next_reply(), R"(["message", "c", "k"])");
    EXPECT_EQ(listener.next_reply(), kBlocked);
  }
  ticket_in(run("CACHE.GET k 100"));
  run("CACHE.GET k 100 WAIT 50 NOTIFY c");
  advance(100);
  EXPECT_EQ(listener.next_reply(), kBlocked);
}

TEST_F(CacheCommands, AWaiterWokenDuringAPauseGetsItsTicketAfterwards) {
  ticket_in(run("CACHE.GET k 100"));
  Client& waiter = connect();
  waiter.run("CACHE.GET k 100 WAIT 0");
  run("CLIENT PAUSE 500 WRITE");
  advance(499);
  EXPECT_EQ(waiter.next_reply(), kBlocked);
  advance(1);
  ticket_in(waiter.next_reply());
}

TEST_F(CacheCommands, OnlyAListingThatMatchesVoidsATicket) {
  const std::string ticket = ticket_in(run("CACHE.GET k 100"));
  for (const char* line : {"SCAN 0", "SCAN 7 MATCH k*", "KEYS j*", "CACHE.CLEAR kk"}) run(line);
  EXPECT_EQ(run("CACHE.SET k " + ticket + " v 500"), "+OK");
}

TEST_F(CacheCommands, PlainCommandsPutAStaleValueBack) {
  EXPECT_EQ(run("GET k"), "nil");
  connect().run("DEL k");
  run("SET k stale");
  EXPECT_EQ(run("GET k"), R"("stale")");
}

TEST_F(CacheCommands, EveryInvalidationVoidsTheTicket) {
  for (const char* write :
       {"DEL k", "UNLINK k", "GETDEL k", "DELEX k", "FLUSHDB", "FLUSHALL", "SWAPDB 0 1", "SET k new",
        "CACHE.SET k 0 new 100", "RPUSH k a", "CACHE.CLEAR j k", "KEYS k*", "SCAN 0 MATCH ?"}) {
    run("FLUSHALL");
    const std::string ticket = ticket_in(run("CACHE.GET k 100"));
    connect().run(write);
    EXPECT_EQ(run("CACHE.SET k " + ticket + " stale 500"), "nil") << write;
    EXPECT_NE(run("GET k"), R"("stale")") << write;
  }
}

TEST_F(CacheCommands, ExpiryEvictionAndOtherDatabasesLeaveTheTicket) {
  run("MSET expires old evicted old");
  run("PEXPIRE expires 50");
  run("PEXPIRE evicted 500");
  const std::string first = ticket_in(run("CACHE.GET expires 1000 REFRESH 500"), "refresh");
  const std::string second = ticket_in(run("CACHE.GET evicted 1000 REFRESH 500"), "refresh");
  advance(60);
  run("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1");
  EXPECT_EQ(run("CACHE.GET evicted 100"), kBusy);
  run("CONFIG SET maxmemory 0");
  Client& other = connect();
  other.run("SELECT 1");
  other.run("DEL expires");
  other.run("FLUSHDB");
  EXPECT_EQ(run("CACHE.SET expires " + first + " new 500"), "+OK");
  EXPECT_EQ(run("CACHE.SET evicted " + second + " new 500"), "+OK");
}

TEST_F(CacheCommands, WithRefreshAHotKeyIsNeverMissed) {
  constexpr int kLoadMs = 10;
  run("CACHE.SET k 0 v 100");
  for (int expiry = 0; expiry < 100; ++expiry) {
    std::string reply;
    for (int ms = 0; ms < 100 && (reply = run("CACHE.GET k 50 REFRESH 30")) == hit("v"); ++ms) advance(1);
    const std::string ticket = ticket_in(reply, "refresh");
    for (int ms = 0; ms < kLoadMs; ++ms) {
      advance(1);
      ASSERT_EQ(run("CACHE.GET k 50 REFRESH 30"), hit("v"));
    }
    ASSERT_EQ(run("CACHE.SET k " + ticket + " v 100"), "+OK");
  }
}

TEST_F(CacheCommands, JitterSpreadsTtlsOverItsWholeRange) {
  std::set<std::string> ttls;
  for (int i = 0; i < 300; ++i) {
    run("CACHE.SET k 0 v 100 JITTER 4");
    ttls.insert(run("PTTL k"));
  }
  EXPECT_THAT(ttls, ElementsAre("100", "101", "102", "103", "104"));
}

TEST_F(CacheCommands, TheOldestTicketsGoWhenMemoryIsShort) {
  const size_t limit = memory::used_bytes();
  run("CONFIG SET maxmemory " + std::to_string(limit));
  const std::string padding(limit / 100, 'k');
  const std::string oldest = ticket_in(run("CACHE.GET k 1000"));
  for (int i = 0; i < 20; ++i) ticket_in(run("CACHE.GET " + padding + std::to_string(i) + " 1000"));
  EXPECT_EQ(run("CACHE.ABORT k " + oldest), "0");
  EXPECT_EQ(run("CACHE.GET " + padding + "18 1000"), kBusy);
}

TEST_F(CacheCommands, BadArgumentsChangeNothing) {
  const std::string ticket = ticket_in(run("CACHE.GET k 100"));
  const std::string set = "CACHE.SET k " + ticket;
  for (const std::string& line : std::vector<std::string>{
           "CACHE.GET k 0", "CACHE.GET k 1 WAIT -1", "CACHE.GET k 1 REFRESH", "CACHE.GET k 1 REFRESH x",
           "CACHE.SET k -1 v 1", set + " v 0", set + " v 1 JITTER 101", set + " v 1 JITTER",
           "CACHE.ABORT k x", "CACHE.GET k 1 NOTIFY c", "CACHE.CLEAR k ''"}) {
    EXPECT_THAT(run(line), StartsWith("-ERR")) << line;
  }
  EXPECT_THAT(replicated(), IsEmpty());
  EXPECT_EQ(run("CACHE.ABORT k " + ticket), "1");
  run("RPUSH list a");
  EXPECT_THAT(run("CACHE.GET list 100"), StartsWith("-WRONGTYPE"));
}

}  // namespace
}  // namespace rk::test
