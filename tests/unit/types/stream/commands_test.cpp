#include <random>

#include <fmt/format.h>

#include "conversation/conversation.hpp"
#include "types/stream/settings.hpp"

namespace rk::test {
namespace {

class StreamCommands : public Conversation {
 protected:
  // Stream `s` with entries 1-0 and on, and group `g`, which has read none.
  void fill(int count) {
    run("XGROUP CREATE s g 0 MKSTREAM");
    for (int i = 1; i <= count; ++i) run(fmt::format("XADD s {0} n {0}", i));
    events();
    replicated();
  }
};

TEST_F(StreamCommands, IdsFollowTheClockAndReplicateAsChosen) {
  EXPECT_EQ(run("XADD s * a 1"), R"("1800000000000-0")");
  EXPECT_EQ(run("XADD s * a 2"), R"("1800000000000-1")");
  advance(5);
  EXPECT_EQ(run("XADD s NOMKSTREAM MAXLEN 2 * a 3"), R"("1800000000005-0")");

  EXPECT_THAT(events(), ElementsAre("xadd s", "xadd s", "xadd s", "xtrim s"));
  EXPECT_THAT(replicated(), ElementsAre("XADD s 1800000000000-0 a 1", "XADD s 1800000000000-1 a 2",
                                        "XADD s MAXLEN 2 1800000000005-0 a 3"));
}

TEST_F(StreamCommands, TrimmingReplicatesAsWhatItRemoved) {
  fill(250);
  run("XGROUP SETID s g 120");
  replicated();

  EXPECT_EQ(run("XTRIM s MAXLEN ~ 200"), "0");
  EXPECT_EQ(run("XTRIM s MAXLEN ~ 120"), "100");
  EXPECT_EQ(run("XTRIM s MAXLEN 0 ACKED"), "20");

  EXPECT_THAT(replicated(), ElementsAre("XTRIM s MAXLEN 150", "XTRIM s MINID 120-1 ACKED"));
}

TEST_F(StreamCommands, ABlockedReadKeepsTheMeaningOfDollar) {
  fill(1);
  Client& reader = connect();
  EXPECT_EQ(reader.run("XREAD BLOCK 100 STREAMS s $"), kBlocked);

  run("XDEL s 1");
  EXPECT_EQ(reader.next_reply(), kBlocked);
  run("XADD s 2 n 2");
  EXPECT_EQ(reader.next_reply(), R"([["s", [["2-0", ["n", "2"]]]]])");

  EXPECT_EQ(reader.run("XREAD BLOCK 100 STREAMS s $"), kBlocked);
  advance(101);
  EXPECT_EQ(reader.next_reply(), "nil");
}

TEST_F(StreamCommands, BlockedConsumersTakeTurns) {
  fill(0);
  Client& first = connect();
  Client& gone = connect();
  Client& second = connect();
  first.run("XREADGROUP GROUP g first BLOCK 0 STREAMS s >");
  gone.run("XREADGROUP GROUP g gone BLOCK 0 STREAMS s >");
  second.run("XREADGROUP GROUP g second BLOCK 0 STREAMS s >");
  gone.disconnect();

  run("XADD s 1 n 1");
  EXPECT_THAT(first.next_reply(), HasSubstr("1-0"));
  EXPECT_EQ(second.next_reply(), kBlocked);
  run("XADD s 2 n 2");
  EXPECT_EQ(run("XPENDING s g"), R"([2, "1-0", "2-0", [["first", "1"], ["second", "1"]]])");
}

TEST_F(StreamCommands, AGroupWithNothingLeftHoldsUpNoOtherWaiter) {
  fill(0);
  run("XGROUP CREATE s h $");
  std::vector<Client*> waiters;
  for (const std::string group : {"g", "g", "g", "h", "h"}) {
    waiters.push_back(&connect());
    waiters.back()->run("XREADGROUP GROUP " + group + " c BLOCK 0 STREAMS s >");
  }
  Client& reader = connect();
  reader.run("XREAD BLOCK 0 STREAMS s $");

  run("XADD s 1 n 1");
  for (Client* served : {waiters[0], waiters[3], &reader})
    EXPECT_THAT(served->next_reply(), HasSubstr("1-0"));
  run("XADD s 2 n 2");
  for (Client* served : {waiters[1], waiters[4]}) EXPECT_THAT(served->next_reply(), HasSubstr("2-0"));
  EXPECT_EQ(waiters[2]->next_reply(), kBlocked);
  run("XGROUP DESTROY s g");
  EXPECT_THAT(waiters[2]->next_reply(), StartsWith("-NOGROUP"));
}

TEST_F(StreamCommands, AFlushEndsAConsumersWaitButNotAReaders) {
  fill(0);
  Client& consumer = connect();
  Client& reader = connect();
  consumer.run("XREADGROUP GROUP g c BLOCK 0 STREAMS s >");
  reader.run("XREAD BLOCK 0 STREAMS s $");

  run("FLUSHALL");

  EXPECT_THAT(consumer.next_reply(), StartsWith("-NOGROUP"));
  EXPECT_EQ(reader.next_reply(), kBlocked);
}

TEST_F(StreamCommands, ABlockedClaimWakesWhenAnEntryHasIdledOrIsReleased) {
  fill(1);
  run("XREADGROUP GROUP g slow STREAMS s >");
  advance(30);
  Client& claimer = connect();
  EXPECT_EQ(claimer.run("XREADGROUP GROUP g quick BLOCK 0 CLAIM 100 STREAMS s >"), kBlocked);

  advance(69);
  EXPECT_EQ(claimer.next_reply(), kBlocked);
  advance(1);
  EXPECT_EQ(claimer.next_reply(), R"([["s", [["1-0", ["n", "1"], 100, 1]]]])");

  EXPECT_EQ(claimer.run("XREADGROUP GROUP g quick BLOCK 0 CLAIM 100 STREAMS s >"), kBlocked);
  run("XNACK s g FAIL IDS 1 1");
  EXPECT_THAT(claimer.next_reply(), HasSubstr("1-0"));
}

TEST_F(StreamCommands, ABlockedClaimWaitsForTheEndOfAPause) {
  fill(1);
  run("XREADGROUP GROUP g slow STREAMS s >");
  Client& claimer = connect();
  claimer.run("XREADGROUP GROUP g quick BLOCK 0 CLAIM 100 STREAMS s >");
  run("CLIENT PAUSE 200 WRITE");
  replicated();

  advance(190);
  EXPECT_THAT(replicated(), IsEmpty());
  advance(30);
  EXPECT_THAT(claimer.next_reply(), HasSubstr("1-0"));
}

TEST_F(StreamCommands, ALargeGroupIsFreedInSlices) {
  fill(5000);
  run("XREADGROUP GROUP g c STREAMS s >");
  advance(10);
  const uint64_t collected = garbage::collected_objects();
  EXPECT_EQ(run("XGROUP DESTROY s g"), "1");
  EXPECT_EQ(run("XINFO GROUPS s"), "[]");
  advance(10);
  EXPECT_EQ(garbage::pending_objects(), 0U);
  EXPECT_GT(garbage::collected_objects(), collected);
}

TEST_F(StreamCommands, DeliveriesReplicateAsOneClaim) {
  fill(3);
  run("XREADGROUP GROUP g c COUNT 2 STREAMS s >");

  EXPECT_THAT(events(), ElementsAre("xgroup-createconsumer s"));
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "XGROUP CREATECONSUMER s g c",
                                        "XCLAIM s g c 0 1-0 2-0 TIME 1800000000000 RETRYCOUNT 1 FORCE JUSTID",
                                        "XGROUP SETID s g 2-0 ENTRIESREAD 2", "EXEC"));
}

TEST_F(StreamCommands, PollingIsSeenButChangesNothing) {
  fill(1);
  run("XREADGROUP GROUP g c STREAMS s >");
  advance(40);
  replicated();
  const auto changes = engine.keyspace.change_count();

  EXPECT_EQ(run("XREADGROUP GROUP g c STREAMS s >"), "nil");
  advance(2);

  EXPECT_EQ(run("XINFO CONSUMERS s g"), R"([["name", "c", "pending", 1, "idle", 2, "inactive", 42]])");
  EXPECT_EQ(engine.keyspace.change_count(), changes);
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_F(StreamCommands, ClaimsWaitForTheIdleTime) {
  fill(2);
  run("XREADGROUP GROUP g a COUNT 1 STREAMS s >");
  advance(10);
  run("XREADGROUP GROUP g a STREAMS s >");
  advance(10);

  EXPECT_EQ(run("XPENDING s g IDLE 11 - + 9"), R"([["1-0", "a", 20, 1]])");
  EXPECT_EQ(run("XCLAIM s g b 21 1 2 JUSTID"), "[]");
  EXPECT_EQ(run("XAUTOCLAIM s g b 20 0 JUSTID"), R"(["0-0", ["1-0"], []])");
  EXPECT_EQ(run("XPENDING s g - + 9"), R"([["1-0", "b", 0, 1], ["2-0", "a", 10, 1]])");
}

TEST_F(StreamCommands, GroupBookkeepingDoesNotBreakWatch) {
  fill(1);
  Client& watcher = connect();
  watcher.run("WATCH s");
  run("XREADGROUP GROUP g c STREAMS s >");
  run("XACK s g 1");
  watcher.run("MULTI");
  EXPECT_EQ(watcher.run("EXEC"), "[]");
}

TEST_F(StreamCommands, AnIdempotentMessageIsRememberedForItsDuration) {
  EXPECT_EQ(run("XADD s IDMP p m * a 1"), R"("1800000000000-0")");
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "XADD s 1800000000000-0 a 1",
                                        "XIDMPRECORD s p m 1800000000000-0", "EXEC"));

  advance(99'000);
  EXPECT_EQ(run("XADD s IDMP p m * a 1"), R"("1800000000000-0")");
  advance(1'000);
  EXPECT_THAT(run("XINFO STREAM s"), HasSubstr(R"("pids-tracked", 0, "iids-tracked", 0)"));
  EXPECT_EQ(run("XADD s IDMP p m * a 1"), R"("1800000100000-0")");
}

TEST_F(StreamCommands, ReplaysTheFormsThatRedisLogs) {
  Client& log = connect();
  log.session().replays = true;
  log.run("XADD s IDMP p m 5-0 a 1");
  log.run("XADD s IDMP p m * a 1");
  log.run("XADD s 6-0 a 2");
  log.run("XADD s MAXLEN = 1 LIMIT 1 7-0 a 3");

  EXPECT_EQ(log.session().last_replay_error, "");
  EXPECT_EQ(run("XRANGE s - +"), R"([["7-0", ["a", "3"]]])");
}

// Entries' IDs are their number, or follow the clock.
std::string random_stream_command(std::mt19937& random, int& added) {
  const auto one_of = [&](std::initializer_list<const char*> words) {
    return words.begin()[random() % words.size()];
  };
  const auto id = [&] { return added - static_cast<int>(random() % 12) + 12; };
  const std::string group = one_of({"g", "h"});
  const std::string reader = group + " " + one_of({"a", "b", "c"});
  const std::string references = one_of({"KEEPREF", "DELREF", "ACKED"});
  const std::string trim = fmt::format("{} MAXLEN {} {}", references, one_of({"~", "="}), 5 + random() % 20);
  const std::string commands[] = {
      fmt::format("XADD s {} n 1", 13 + added++),
      fmt::format("XADD s {} {}-* n 1", trim, 12 + added),
      fmt::format("XADD t {} IDMP p {} * n 1", trim, random() % 9),
      fmt::format("XTRIM s {}", trim),
      fmt::format("XREADGROUP GROUP {} COUNT 3 {} STREAMS s >", reader, one_of({"", "NOACK", "CLAIM 9"})),
      fmt::format("XREADGROUP GROUP {} COUNT 3 STREAMS s {}", reader, one_of({">", "0"})),
      fmt::format("XCLAIM s {} 4 {} {} {}", reader, id(), id(), one_of({"", "FORCE", "JUSTID", "IDLE 7"})),
      fmt::format("XAUTOCLAIM s {} 6 0 COUNT 2", reader),
      fmt::format("XNACK s {} {} IDS 1 {}", group, one_of({"SILENT", "FAIL", "FATAL"}), id()),
      fmt::format("XACKDEL s {} {} IDS 1 {}", group, references, id()),
      fmt::format("XDELEX s {} IDS 1 {}", references, id()),
  };
  return commands[random() % std::size(commands)];
}

// When a consumer was seen is not replicated.
std::string without_consumer_times(std::string info) {
  for (size_t at = 0; (at = info.find("\"seen-time\"", at)) != std::string::npos;) {
    info.erase(at, info.find("\"pel-count\"", at) - at);
  }
  return info;
}

TEST_F(StreamCommands, AReplicaWithOtherBlockSizesEndsUpTheSame) {
  config->of<StreamSettings>().node_max_entries.set(4);
  TestEngine replica;
  Client& log = replica.connect();
  log.session().replays = true;
  run("XGROUP CREATE s g 0 MKSTREAM");
  run("XGROUP CREATE s h 0");
  run("XADD t * n 1");

  std::mt19937 random(1);
  int added = 0;
  for (int step = 0; step < 1000; ++step) {
    const std::string command = random_stream_command(random, added);
    ASSERT_THAT(run(command), ::testing::Not(StartsWith("-"))) << command;
    advance(1);
    replica.advance(1);
    for (const std::string& line : replicated()) log.run(line);
    for (const char* info : {"XINFO STREAM s FULL COUNT 0", "XINFO STREAM t FULL COUNT 0"}) {
      const auto content = [&](TestEngine& server) {
        const std::string text = without_consumer_times(server.run(info));
        return text.substr(text.find("last-generated-id"));
      };
      ASSERT_EQ(content(replica), content(*this)) << command;
    }
  }
  EXPECT_EQ(log.session().last_replay_error, "");
}

}  // namespace
}  // namespace rk::test
