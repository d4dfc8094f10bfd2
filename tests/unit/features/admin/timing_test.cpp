// SLOWLOG, LATENCY and HOTKEYS, with a command that takes as long as it is told to.

#include "conversation/conversation.hpp"
#include "features/admin/diagnostics/heavy_keys.hpp"
#include "redkite/engine/call.hpp"

namespace rk::test {
namespace {

using ::testing::AllOf;
using ::testing::Pair;

class Timing : public Conversation {
 protected:
  Timing() {
    static constexpr Command kSpin[] = {
        {"spin", spin, min_words(3), kRead, {key(use::kRead)}, "key microseconds"}};
    spinning_clock = &clock;
    engine.commands.add(Group::kGeneric, kSpin);
  }

 private:
  static Status spin(Call& call) {
    spinning_clock->elapsed_ns += 1000 * RK_TRY(parse_integer(call.arg(2)));
    return call.reply().ok();
  }

  static inline FakeClock* spinning_clock = nullptr;
};

TEST_F(Timing, SlowlogKeepsTheLatestSlowCommands) {
  run("CONFIG SET slowlog-max-len 2");
  run("CLIENT SETNAME me");
  for (const char* line : {"SPIN a 10000", "SPIN b 20000", "SPIN c 9999", "SPIN d 30000"}) run(line);

  EXPECT_EQ(run("SLOWLOG LEN"), "2");
  EXPECT_THAT(run("SLOWLOG GET"), AllOf(StartsWith(R"([[2, 1800000000, 30000, ["SPIN", "d", "30000"], )"),
                                        HasSubstr(R"("me"], [1, 1800000000, 20000, )")));
  EXPECT_THAT(run("INFO stats"), HasSubstr("slowlog_commands_time_ms_sum:60.00"));
  EXPECT_EQ(run("SLOWLOG RESET"), "+OK");
  EXPECT_EQ(run("SLOWLOG GET"), "[]");
}

TEST_F(Timing, SlowlogAbridgesLongCommands) {
  run("CONFIG SET slowlog-entry-max-argc 3 slowlog-entry-max-string-len 5");
  run("SPIN abcdefgh 10000 x y");
  EXPECT_THAT(run("SLOWLOG GET"),
              HasSubstr(R"x(["SPIN", "abcde... (3 more bytes)", "... (3 more arguments)"])x"));
}

TEST_F(Timing, SlowlogBlamesTheCommandInsideATransaction) {
  for (const char* line : {"MULTI", "GET a", "SPIN a 10000", "EXEC"}) run(line);
  EXPECT_EQ(run("SLOWLOG LEN"), "1");
  EXPECT_THAT(run("SLOWLOG GET"), HasSubstr("SPIN"));
}

TEST_F(Timing, LatencyKeepsEachSecondsWorstSpike) {
  run("SPIN a 50000");
  EXPECT_EQ(run("LATENCY LATEST"), "[]");

  run("CONFIG SET latency-monitor-threshold 20");
  for (const char* line : {"SPIN a 40000", "SPIN a 25000"}) run(line);
  advance(1000);
  for (const char* line : {"SPIN a 19000", "SPIN a 20000"}) run(line);
  engine.hooks.stalled("aof-write", 30'000'000);

  EXPECT_EQ(run("LATENCY HISTORY command"), "[[1800000000, 40], [1800000001, 20]]");
  EXPECT_EQ(run("LATENCY LATEST"), R"([["aof-write", 1800000001, 30, 30], ["command", 1800000001, 20, 40]])");
  EXPECT_THAT(run("LATENCY GRAPH command"),
              HasSubstr("command - high 40 ms, low 20 ms (all time high 40 ms)"));
  EXPECT_THAT(run("LATENCY DOCTOR"), HasSubstr("command: 2 latency spikes, averaging 30 ms"));
  EXPECT_EQ(run("LATENCY RESET command nothing"), "1");
  EXPECT_EQ(run("LATENCY RESET"), "1");
}

TEST_F(Timing, HistogramsAndPercentilesFollowTheRunTimes) {
  for (const char* line : {"SPIN a 3", "SPIN a 3", "SPIN a 3", "SPIN a 1000"}) run(line);
  EXPECT_EQ(run("LATENCY HISTOGRAM spin get"),
            R"(["spin", ["calls", 4, "histogram_usec", [4, 3, 1056, 4]]])");
  EXPECT_THAT(run("INFO latencystats"), HasSubstr("usec_spin:p50=3.071,p99=1048.575,p99.9=1048.575"));
}

TEST_F(Timing, HotkeysRanksByTimeAndByBytes) {
  run("SET big " + std::string(1000, 'x'));
  EXPECT_EQ(run("HOTKEYS START METRICS 2 CPU NET COUNT 1 DURATION 1"), "+OK");
  for (const char* line : {"SPIN slow 300", "MULTI", "SPIN slow 200", "SPIN other 400", "EXEC", "GET big"})
    run(line);
  advance(1000);
  run("SPIN late 9000");

  EXPECT_THAT(run("HOTKEYS GET"),
              AllOf(HasSubstr(R"("tracking-active", 0,)"), HasSubstr(R"("all-commands-all-slots-us", 900,)"),
                    HasSubstr(R"("by-cpu-time-us", ["slow", 500], "by-net-bytes", ["big", 1031])")));
}

TEST_F(Timing, WhatIsSwitchedOffDoesNotListen) {
  Client& monitor = connect();
  monitor.run("MONITOR");
  run("HOTKEYS START METRICS 1 CPU");
  run("CONFIG SET latency-monitor-threshold 1");
  EXPECT_TRUE(engine.hooks.before_run.heard());

  monitor.disconnect();
  run("HOTKEYS STOP");
  run("CONFIG SET latency-monitor-threshold 0");
  EXPECT_FALSE(engine.hooks.before_run.heard());
  EXPECT_FALSE(engine.hooks.after_run.heard());
  EXPECT_FALSE(engine.hooks.stalled.heard());
  EXPECT_EQ(engine.precise_timing_requests, 0);
}

TEST(HeavyKeysTest, FindsAKeyThatTurnsHotLateAmongManyOthers) {
  HeavyKeys keys;
  for (size_t i = 0; i < HeavyKeys::kCapacity; ++i) keys.add("early" + std::to_string(i), 50);
  for (int i = 0; i < 50'000; ++i) {
    keys.add(std::to_string(i), 1);
    if (i % 100 == 0) keys.add("hot", 1);
  }
  EXPECT_THAT(keys.top(1), ElementsAre(Pair("hot", 500)));
  EXPECT_LE(keys.top(SIZE_MAX).size(), HeavyKeys::kCapacity);
}

}  // namespace
}  // namespace rk::test
