#include "app/install.hpp"
#include "conversation/conversation.hpp"
#include "redkite/base/memory/heap.hpp"

namespace rk::test {
namespace {

std::string encode(std::initializer_list<std::vector<std::string_view>> commands) {
  Buffer bytes;
  for (const auto& words : commands) write_command(bytes, words);
  return std::string(bytes.view());
}

TEST(HotPath, DoesNotAllocate) {
  Config config;
  FakeClock clock;
  Engine engine(config, clock);
  install_everything(engine);
  Session session(engine);
  const std::string batch = encode({{"SET", "k", "v", "EX", "100"},
                                    {"GET", "k"},
                                    {"GET", "absent"},
                                    {"INCR", "n"},
                                    {"INCR", "k"},
                                    {"MGET", "k", "n"},
                                    {"DEL", "k"}});
  const auto serve = [&] {
    engine.dispatcher.receive(session, batch);
    engine.end_turn();
    session.output.release();
  };
  serve();
  serve();

  const uint64_t before = heap::allocation_count();
  for (int round = 0; round < 100; ++round) serve();

  EXPECT_EQ(heap::allocation_count(), before);
}

using Dispatching = Conversation;

TEST_F(Dispatching, CommandsBeforeAMalformedOneStillRun) {
  Client& client = connect();
  engine.dispatcher.receive(client.session(),
                            encode({{"INCR", "n"}}) + "*1\r\n?\r\n" + encode({{"INCR", "n"}}));
  end_turn();

  EXPECT_EQ(client.next_reply(), "1");
  EXPECT_THAT(client.next_reply(), StartsWith("-ERR Protocol error"));
  EXPECT_EQ(run("GET n"), "\"1\"");
}

TEST_F(Dispatching, AClientThatDoesNotReadStopsRunningButLosesNothing) {
  run_words({"SET", "big", std::string(100'000, 'x')});
  Client& client = connect();
  for (int i = 0; i < 50; ++i)
    engine.dispatcher.receive(client.session(), encode({{"GET", "big"}, {"INCR", "n"}}));
  EXPECT_LT(client.session().output.size(), 400'000U);

  for (int i = 1; i <= 50; ++i) {
    end_turn();
    EXPECT_EQ(client.next_reply().size(), 100'002U);
    end_turn();
    EXPECT_EQ(client.next_reply(), std::to_string(i));
  }
}

TEST_F(Dispatching, RepliesWaitForTheLog) {
  Client& writer = connect();
  engine.journal.replies_allowed_until = engine.journal.offset();

  EXPECT_EQ(writer.run("SET k v"), kBlocked);
  EXPECT_EQ(run("PING"), "+PONG");

  engine.journal.replies_allowed_until = engine.journal.offset();
  EXPECT_EQ(writer.next_reply(), "+OK");
}

TEST_F(Dispatching, ATransactionIsWrappedOnlyIfItHasSeveralEffects) {
  for (const char* line :
       {"MULTI", "SET a 1", "GET a", "EXEC", "MULTI", "SET a 2", "SELECT 1", "SET b 3", "EXEC"})
    run(line);

  EXPECT_THAT(replicated(), ElementsAre("SET a 1", "MULTI", "SET a 2", "SELECT 1", "SET b 3", "EXEC"));
}

TEST_F(Dispatching, ExpiryBreaksAWatch) {
  for (const char* line : {"SET k v PX 10", "WATCH k", "MULTI", "PING"}) run(line);
  clock.elapsed_ns += 11'000'000;

  EXPECT_EQ(run("EXEC"), "nil");
}

TEST_F(Dispatching, AReplayedCommandCanRenewALapsedKey) {
  Session log(engine);
  log.replays = true;

  engine.dispatcher.receive(log, encode({{"SET", "k", "v", "PXAT", "1"}, {"PERSIST", "k"}}));

  EXPECT_EQ(run("GET k"), "\"v\"");
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_F(Dispatching, JournalsAWriteWithWrongLineEndsProperly) {
  const std::string proper = encode({{"INCR", "n"}});
  run("INCR n");
  for (size_t at = proper.find('\n'); at != std::string::npos; at = proper.find('\n', at + 1)) {
    std::string journaled;
    const Subscription<&Journal::flushed> log(engine.journal.flushed,
                                              [&](std::string_view bytes) { journaled += bytes; });

    engine.dispatcher.receive(connect().session(), std::string(proper).replace(at, 1, "?"));
    end_turn();

    EXPECT_EQ(journaled, proper);
  }
}

TEST_F(Dispatching, SkipsTheLateReplyOfABlockedCommand) {
  Client& waiter = connect();
  for (const char* ending : {"RPUSH jobs a", "PING"}) {
    waiter.run("CLIENT REPLY SKIP");
    waiter.run("BLPOP jobs 1");

    run(ending);
    advance(1001);

    EXPECT_EQ(waiter.run("PING"), "+PONG");
  }
}

TEST_F(Dispatching, UnreadRepliesHoldBackCommandsOnlyIfThatSavesMemory) {
  const std::string value(size_t{300} * 1024, 'v');
  Session& writer = connect().session();
  engine.dispatcher.receive(writer, encode({{"ECHO", value}, {"SET", "k", "1"}}));
  EXPECT_EQ(run("EXISTS k"), "0");

  engine.dispatcher.receive(writer, encode({{"SET", "a", value}, {"SET", "b", value}}));

  EXPECT_EQ(run("EXISTS k a b"), "3");
}

TEST_F(Dispatching, AReplicaThatIsBehindIsStillHeard) {
  Client& replica = connect();
  replica.run("PSYNC ? -1");
  replica.session().deliver(std::string(size_t{1} << 20, 'x'));

  engine.dispatcher.receive(replica.session(), encode({{"REPLCONF", "ACK", "0"}}));

  EXPECT_TRUE(replica.session().input.empty());
}

}  // namespace
}  // namespace rk::test
