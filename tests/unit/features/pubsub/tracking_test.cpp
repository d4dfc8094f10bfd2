#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class ClientTracking : public Conversation {
 protected:
  ClientTracking() { cache_.run("HELLO 3"); }

  static std::string invalidation(std::string_view key) {
    return fmt::format(R"(>["invalidate", ["{}"]])", key);
  }
  static std::string redirect_to(Client& client) {
    return fmt::format("CLIENT TRACKING ON REDIRECT {}", client.session().id);
  }

  Client& cache_ = connect();
};

TEST_F(ClientTracking, ListensOnlyWhileSomeClientTracks) {
  EXPECT_FALSE(engine.keyspace.signals.changed.heard());
  cache_.run("CLIENT TRACKING ON");
  cache_.run("MGET a b");
  EXPECT_TRUE(engine.keyspace.signals.changed.heard());
  EXPECT_THAT(run("INFO stats"), HasSubstr("tracking_total_keys:2\r\ntracking_total_items:2"));

  cache_.disconnect();

  EXPECT_FALSE(engine.keyspace.signals.changed.heard());
  EXPECT_THAT(run("INFO stats"), HasSubstr("tracking_total_keys:0\r\ntracking_total_items:0"));
}

TEST_F(ClientTracking, RedirectsToASubscriberInResp2) {
  Client& listener = connect();
  listener.run("SUBSCRIBE __redis__:invalidate");
  run(redirect_to(listener));
  run("GET k");
  EXPECT_EQ(run("CLIENT GETREDIR"), std::to_string(listener.session().id));

  run("SET k v");
  EXPECT_EQ(listener.next_reply(), R"(["message", "__redis__:invalidate", ["k"]])");
  run("FLUSHALL");
  EXPECT_EQ(listener.next_reply(), R"(["message", "__redis__:invalidate", nil])");
}

TEST_F(ClientTracking, SaysWhenTheRedirectionIsBroken) {
  Client& listener = connect();
  cache_.run(redirect_to(listener));
  cache_.run("GET k");
  listener.disconnect();

  run("SET k v");

  EXPECT_EQ(cache_.next_reply(), fmt::format(R"(>["tracking-redir-broken", {}])", listener.session().id));
  EXPECT_THAT(cache_.run("CLIENT TRACKINGINFO"), HasSubstr("broken_redirect"));
  EXPECT_THAT(cache_.run("CLIENT INFO"), HasSubstr("flags=tR "));
}

TEST_F(ClientTracking, AFullTableInvalidatesWhatItForgets) {
  cache_.run("CLIENT TRACKING ON");
  for (int i = 0; i < 3000; ++i) cache_.run(fmt::format("GET {}", i));

  run("CONFIG SET tracking-table-max-keys 10");
  advance(1);

  int invalidated = 0;
  while (cache_.next_reply() != kBlocked) ++invalidated;
  EXPECT_EQ(invalidated, 2990);
  EXPECT_EQ(cache_.run("GET another"), "nil");
  EXPECT_THAT(cache_.next_reply(), StartsWith(R"(>["invalidate")"));
  EXPECT_THAT(run("INFO stats"), HasSubstr("tracking_total_keys:10\r"));
}

TEST_F(ClientTracking, SwappingDatabasesInvalidatesEverything) {
  cache_.run("CLIENT TRACKING ON");
  run("SWAPDB 0 1");
  EXPECT_EQ(cache_.next_reply(), R"(>["invalidate", nil])");
}

TEST_F(ClientTracking, NoLoopStillHearsOfAnotherClientsChangeInTheSameTurn) {
  cache_.run("CLIENT TRACKING ON BCAST NOLOOP");
  engine.dispatcher.receive(connect().session(), "SET k theirs\r\n");
  EXPECT_EQ(cache_.run("SET k ours"), "+OK");
  EXPECT_EQ(cache_.next_reply(), invalidation("k"));
}

TEST_F(ClientTracking, EachOfManyReadersIsToldOnce) {
  constexpr int kReaders = 41;  // Enough for their IDs to outgrow a narrow record.
  std::vector<Client*> readers;
  for (int i = 0; i < kReaders; ++i) {
    readers.push_back(&connect());
    readers.back()->run("HELLO 3");
    readers.back()->run("CLIENT TRACKING ON");
  }
  for (int i = 0; i < 2 * kReaders; ++i) readers[i * 7 % kReaders]->run("GET k");
  EXPECT_THAT(run("INFO stats"), HasSubstr("tracking_total_keys:1\r\ntracking_total_items:41\r\n"));

  run("SET k v");

  for (Client* reader : readers) {
    EXPECT_EQ(reader->next_reply(), invalidation("k"));
    EXPECT_EQ(reader->run("PING"), "+PONG");
  }
}

TEST_F(ClientTracking, NoLoopStillHearsOfExpiry) {
  cache_.run("CLIENT TRACKING ON NOLOOP");
  cache_.run("SET k v PX 10");
  cache_.run("GET k");
  advance(50);
  EXPECT_EQ(cache_.next_reply(), invalidation("k"));
}

TEST_F(ClientTracking, ARefusedCommandUsesUpClientCaching) {
  cache_.run("CLIENT TRACKING ON OPTOUT");
  for (const char* refused : {"GET", "NONSENSE"}) {
    cache_.run("CLIENT CACHING NO");
    EXPECT_THAT(cache_.run(refused), StartsWith("-ERR"));
    cache_.run("GET k");

    run("SET k v");

    EXPECT_EQ(cache_.next_reply(), invalidation("k"));
  }
}

TEST_F(ClientTracking, HearsOfAnEvictionThatItsSilencedCommandCauses) {
  for (const char* line : {"CLIENT TRACKING ON", "SET k v", "GET k", "CLIENT REPLY OFF"}) cache_.run(line);

  engine.dispatcher.receive(cache_.session(),
                            "CONFIG SET maxmemory-policy allkeys-lru maxmemory 1\r\nPING\r\n");
  end_turn();

  EXPECT_EQ(cache_.next_reply(), invalidation("k"));
}

}  // namespace
}  // namespace rk::test
