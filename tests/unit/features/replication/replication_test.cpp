// What needs a fake clock, or a primary that sends exactly the bytes we choose.

#include "conversation/conversation.hpp"
#include "redkite/base/text.hpp"
#include "redkite/engine/dialer.hpp"

namespace rk::test {
namespace {

using ::testing::Not;

std::string encoded(const std::vector<std::string>& lines) {
  Buffer bytes;
  for (const std::string& line : lines) {
    const auto words = split_words(line).value_or(std::vector<std::string>());
    write_command(bytes, std::vector<std::string_view>(words.begin(), words.end()));
  }
  return std::string(bytes.view());
}

std::string take_output(Session& session) {
  std::string bytes(session.output.view());
  session.output.clear();
  return bytes;
}

class AsReplica : public Conversation {
 protected:
  // Version 9, k = "old" in database 0, and no checksum.
  static constexpr std::string_view kSnapshot{"REDIS0009\xFE\0\0\1k\3old\xFF\0\0\0\0\0\0\0\0", 27};

  AsReplica() {
    engine.feature<Dialer>().dial = [this](const std::string&, int, DialEvents events) {
      primary = std::move(events);
      ++dials;
      return std::make_unique<Outgoing>();
    };
  }

  // Gives the replica's PSYNC.
  std::string greet() {
    advance(100);
    link = &connect().session();
    primary.connected(*link);
    std::string request = take_output(*link);
    for (int step = 0; step < 10 && request.find("PSYNC") == std::string::npos; ++step) {
      primary.received("+OK\r\n");
      request = take_output(*link);
    }
    return request;
  }

  void sync() {
    run("REPLICAOF primary 1");
    greet();
    primary.received(fmt::format("+FULLRESYNC {} 100\r\n${}\r\n{}", id, kSnapshot.size(), kSnapshot));
  }

  const std::string id = std::string(40, 'a');
  DialEvents primary;
  Session* link = nullptr;
  int dials = 0;
};

TEST_F(AsReplica, TakesASnapshotAndAStreamOneByteAtATime) {
  run("SET own 1");
  run("REPLICAOF primary 1");
  EXPECT_EQ(greet(), encoded({"PSYNC ? -1"}));
  const std::string mark(40, 'm');
  const std::string stream = encoded({"MULTI", "APPEND k er", "SELECT 1", "EXEC", "SET k other"});
  for (const char byte :
       fmt::format("\n+FULLRESYNC {} 100\r\n\n$EOF:{}\r\n{}{}{}", id, mark, kSnapshot, mark, stream))
    primary.received({&byte, 1});
  EXPECT_EQ(run("MGET own k"), R"([nil, "older"])");
  EXPECT_EQ(run("ROLE"), fmt::format(R"(["slave", "primary", 1, "connected", {}])", 100 + stream.size()));
}

TEST_F(AsReplica, ResumesBeforeATransactionThatWasCutShort) {
  sync();
  replicated();
  const std::string whole = encoded({"SELECT 2", "MULTI", "INCR n", "EXEC"});
  primary.received(whole + encoded({"MULTI", "INCR n", "SELECT 3"}));
  primary.ended("cut");
  EXPECT_EQ(greet(), encoded({fmt::format("PSYNC {} {}", id, 101 + whole.size())}));
  primary.received("+CONTINUE\r\n" + encoded({"INCR n"}));
  run("SELECT 2");
  EXPECT_EQ(run("GET n"), R"("2")");
  EXPECT_THAT(replicated(), ElementsAre("SELECT 2", "MULTI", "INCR n", "EXEC", "INCR n"));
}

TEST_F(AsReplica, NeverResumesAfterACommandFailedInsideATransaction) {
  sync();
  primary.received(encoded({"MULTI", "LPUSH k x", "EXEC", "SET later 1"}));
  EXPECT_THAT(run("INFO replication"), HasSubstr("master_link_down_reason:cannot apply EXEC: WRONGTYPE"));
  EXPECT_EQ(run("EXISTS later"), "0");
  advance(2000);
  EXPECT_EQ(greet(), encoded({"PSYNC ? -1"}));
}

TEST_F(AsReplica, KeepsItsDataWhateverNonsenseComesInsteadOfASnapshot) {
  run("SET own 1");
  for (const std::string& nonsense :
       {std::string("$-1\r\n"), std::string("$EOF:short\r\n"), std::string(5000, 'x'),
        std::string("$9\r\nREDIS0009"), std::string("-ERR no\r\n")}) {
    run("REPLICAOF NO ONE");
    run("REPLICAOF primary 1");
    greet();
    primary.received(fmt::format("+FULLRESYNC {} 0\r\n{}", id, nonsense));
    EXPECT_THAT(run("INFO replication"), HasSubstr("master_link_down_reason:")) << nonsense;
    EXPECT_EQ(run("GET own"), R"("1")");
  }
}

TEST_F(AsReplica, HangsUpOnASilentPrimaryAndMayThenRefuseReads) {
  run("CONFIG SET replica-serve-stale-data no");
  sync();
  advance(60'000);
  EXPECT_EQ(run("GET k"), R"("old")");
  advance(2000);
  EXPECT_THAT(run("GET k"), StartsWith("-MASTERDOWN"));
  EXPECT_EQ(dials, 2);
}

TEST_F(AsReplica, BecomingOneEndsWaitsAndQueuedWrites) {
  Client& waiter = connect();
  Client& writer = connect();
  waiter.run("BLPOP jobs 0");
  writer.run("MULTI");
  writer.run("SET k v");
  EXPECT_EQ(run("REPLICAOF primary 1"), "+OK");
  EXPECT_EQ(run("REPLICAOF PRIMARY 1"), "+OK Already connected to specified master");
  EXPECT_THAT(waiter.next_reply(), StartsWith("-UNBLOCKED"));
  EXPECT_THAT(writer.run("EXEC"), HasSubstr("READONLY"));
}

TEST_F(AsReplica, PromotionExpiresWhatWasOnlyHidden) {
  sync();
  primary.received(encoded({"PEXPIREAT k 1"}));
  advance(100);
  EXPECT_EQ(run("DBSIZE"), "1");
  run("REPLICAOF NO ONE");
  advance(200);
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_F(AsReplica, RefusesBadAddresses) {
  EXPECT_EQ(run("REPLICAOF primary 65536"), "-ERR Invalid master port");
  EXPECT_EQ(run(R"(REPLICAOF "two\nlines" 1)"), "-ERR Invalid master host");
  EXPECT_EQ(run("ROLE"), R"(["master", 0, []])");
}

class AsPrimary : public Conversation {
 protected:
  AsPrimary() {
    replica.run("REPLCONF capa eof");
    replica.run("REPLCONF ip-address copy listening-port 7");
    send("PSYNC ? -1");
    advance(10);
    take_output(replica.session());
  }

  void send(const std::string& line) {
    engine.dispatcher.receive(replica.session(), encoded({line}));
    end_turn();
  }

  Client& replica = connect();
};

TEST_F(AsPrimary, HoldsTheStreamBackUntilTheFirstAcknowledgement) {
  run("SET k v");
  EXPECT_EQ(take_output(replica.session()), "");
  send("REPLCONF ACK 0");
  send("PING");
  EXPECT_EQ(take_output(replica.session()), encoded({"SELECT 0", "SET k v"}));
  EXPECT_EQ(run("ROLE"), R"(["master", 50, [["copy", "7", "0"]]])");
}

TEST_F(AsPrimary, PingsAndThenDropsASilentReplica) {
  send("REPLCONF ACK 0");
  advance(10'000);
  EXPECT_EQ(take_output(replica.session()), encoded({"PING"}));
  advance(53'000);
  EXPECT_THAT(run("INFO replication"), HasSubstr("connected_slaves:0"));
}

TEST_F(AsPrimary, RefusesWritesWhileTooFewReplicasAreHealthy) {
  run("CONFIG SET min-replicas-to-write 1 min-replicas-max-lag 2");
  EXPECT_EQ(run("SET k v"), "+OK");
  advance(3000);
  EXPECT_THAT(run("SET k w"), StartsWith("-NOREPLICAS"));
  EXPECT_EQ(run("GET k"), R"("v")");
  send("REPLCONF ACK 0");
  EXPECT_EQ(run("SET k w"), "+OK");
}

TEST_F(AsPrimary, FreesTheBacklogAndItsIdOnceNoReplicaHasComeForLong) {
  run("CONFIG SET repl-backlog-ttl 5");
  const std::string info = run("INFO replication");
  const std::string id_line = info.substr(info.find("master_replid:"), 54);
  replica.disconnect();
  advance(4000);
  EXPECT_THAT(run("INFO replication"), HasSubstr("repl_backlog_active:1"));
  advance(3000);
  EXPECT_THAT(run("INFO replication"), HasSubstr("repl_backlog_active:0"));
  EXPECT_THAT(run("INFO replication"), Not(HasSubstr(id_line)));
}

TEST_F(AsReplica, RefusesFailover) {
  EXPECT_EQ(run("FAILOVER"), "-ERR FAILOVER requires connected replicas.");
  EXPECT_EQ(run("FAILOVER ABORT"), "-ERR No failover in progress.");
  sync();
  EXPECT_EQ(run("FAILOVER"), "-ERR FAILOVER is not valid when server is a replica.");
}

// A primary with one replica, which is one write behind.
class FailingOver : public AsReplica {
 protected:
  FailingOver() {
    replica.run("REPLCONF capa eof ip-address copy listening-port 7");
    send("PSYNC ? -1");
    advance(10);
    send("REPLCONF ACK 0");
    run("SET k v PX 5000");
    take_output(replica.session());
  }

  void send(const std::string& line) {
    engine.dispatcher.receive(replica.session(), encoded({line}));
    end_turn();
  }
  std::string field(const std::string& name) {
    const std::string info = run("INFO replication");
    const size_t start = info.find(name + ':') + name.size() + 1;
    return info.substr(start, info.find_first_of("\r\\", start) - start);
  }
  std::string state() { return field("role") + ' ' + field("master_failover_state"); }
  void catch_up() { send("REPLCONF ACK " + field("master_repl_offset")); }
  void answer(const std::string& line) {
    primary.received(line + "\r\n");
    end_turn();
  }

  Client& replica = connect();
  Client& writer = connect();
};

TEST_F(FailingOver, HoldsWritesUntilTheReplicaHasTakenOver) {
  EXPECT_EQ(run("FAILOVER"), "+OK");
  EXPECT_EQ(writer.run("SET k late"), kBlocked);
  EXPECT_EQ(run("GET k"), R"("v")");
  advance(20'000);
  EXPECT_EQ(state(), "master waiting-for-sync");
  EXPECT_EQ(take_output(replica.session()), encoded({"REPLCONF GETACK *"}));  // No PING, and no expiry.

  catch_up();
  EXPECT_EQ(state(), "slave failover-in-progress");
  const int next_offset = std::stoi(field("master_repl_offset")) + 1;
  EXPECT_EQ(greet(), encoded({fmt::format("PSYNC {} {} FAILOVER", field("master_replid"), next_offset)}));
  EXPECT_EQ(writer.next_reply(), kBlocked);
  answer("+CONTINUE " + id);
  EXPECT_EQ(state(), "slave no-failover");
  EXPECT_THAT(writer.next_reply(), StartsWith("-READONLY"));

  primary.ended("cut");
  EXPECT_THAT(greet(), Not(HasSubstr("FAILOVER")));
}

TEST_F(FailingOver, WaitsForTheWritesOfItsOwnTransaction) {
  catch_up();
  for (const char* line : {"MULTI", "FAILOVER TO COPY 7", "SET k last", "EXEC"}) run(line);
  EXPECT_EQ(state(), "master waiting-for-sync");
  catch_up();
  EXPECT_EQ(state(), "slave failover-in-progress");
}

TEST_F(FailingOver, GivesUpAtTheTimeout) {
  run("FAILOVER TIMEOUT 500");
  writer.run("SET k late");
  advance(501);
  EXPECT_EQ(state(), "master no-failover");
  EXPECT_EQ(writer.next_reply(), "+OK");
}

TEST_F(FailingOver, GoesOnAtTheTimeoutIfForced) {
  run("FAILOVER TO copy 7 TIMEOUT 500 FORCE");
  advance(501);
  greet();
  answer(fmt::format("+FULLRESYNC {} 0", id));
  EXPECT_EQ(state(), "slave no-failover");
}

TEST_F(FailingOver, AsksAgainAfterABrokenConnectionAndRollsBackIfRefused) {
  run("FAILOVER");
  writer.run("SET k late");
  catch_up();
  greet();
  primary.ended("cut");
  EXPECT_THAT(greet(), HasSubstr("FAILOVER"));
  answer("-ERR PSYNC FAILOVER replid must match my replid.");
  EXPECT_EQ(state(), "master no-failover");
  EXPECT_EQ(writer.next_reply(), "+OK");
}

TEST_F(FailingOver, CanBeAbortedInEitherState) {
  run("FAILOVER");
  EXPECT_EQ(run("FAILOVER ABORT"), "+OK");
  EXPECT_EQ(writer.run("SET k one"), "+OK");
  run("FAILOVER");
  catch_up();
  EXPECT_EQ(state(), "slave failover-in-progress");
  EXPECT_EQ(run("FAILOVER ABORT"), "+OK");
  EXPECT_EQ(state(), "master no-failover");
  EXPECT_EQ(writer.run("SET k two PX 10"), "+OK");
  advance(1000);
  EXPECT_EQ(run("DBSIZE"), "0");
}

TEST_F(FailingOver, RefusesMistakesAndOtherChangesOfRole) {
  EXPECT_EQ(run("FAILOVER TIMEOUT 0"), "-ERR FAILOVER timeout must be greater than 0");
  EXPECT_EQ(run("FAILOVER TIMEOUT 1 TIMEOUT 2"), "-ERR syntax error");
  EXPECT_EQ(run("FAILOVER ABORT FORCE"), "-ERR syntax error");
  EXPECT_THAT(run("FAILOVER FORCE TIMEOUT 1"), HasSubstr("requires both a timeout and target"));
  EXPECT_THAT(run("FAILOVER TO copy 4294967303"), HasSubstr("is not a replica"));
  run("FAILOVER");
  EXPECT_EQ(run("FAILOVER"), "-ERR FAILOVER already in progress.");
  EXPECT_EQ(run("REPLICAOF NO ONE"), "-ERR REPLICAOF not allowed while failing over.");
  EXPECT_EQ(run("PSYNC ? -1"), "-NOMASTERLINK Can't SYNC while failing over");
}

TEST_F(AsPrimary, AFilteredSnapshotHasNoKeysNoOffsetAndNoStream) {
  run("SET some-key v");
  Client& tool = connect();
  EXPECT_EQ(tool.run("REPLCONF rdb-filter-only keys"), "-ERR Unsupported rdb-filter-only option: keys");
  EXPECT_EQ(tool.run("REPLCONF rdb-filter-only functions"), "+OK");
  engine.dispatcher.receive(tool.session(), encoded({"SYNC"}));
  end_turn();
  const std::string sent = take_output(tool.session());
  EXPECT_THAT(sent, HasSubstr("\r\nREDIS00"));
  EXPECT_THAT(sent, Not(HasSubstr("some-key")));
  EXPECT_THAT(sent, Not(HasSubstr("repl-offset")));
  EXPECT_EQ(tool.session().closing, Session::Closing::kAfterOutput);
}

}  // namespace
}  // namespace rk::test
