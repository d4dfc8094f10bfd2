// Time series against a plain model, and where they meet the rest of the server. tests/differential has the
// replies.

#include "types/time_series/series.hpp"

#include <map>
#include <random>

#include "conversation/conversation.hpp"
#include "conversation/snapshot_bytes.hpp"
#include "redkite/rdb/payload.hpp"

namespace rk::test {
namespace {

class TimeSeries : public Conversation {
 protected:
  const series::Series& stored(std::string_view key) {
    return *series::series_in(engine.keyspace.find_stored(0, key));
  }

  // The values are their bits.
  std::map<uint64_t, uint64_t> content(std::string_view key) {
    series::Samples samples;
    stored(key).read(0, series::kLatest, samples);
    std::map<uint64_t, uint64_t> all;
    for (const series::Sample sample : samples) all[sample.time] = std::bit_cast<uint64_t>(sample.value);
    EXPECT_EQ(all.size(), stored(key).size());
    return all;
  }

  void link_sum() {
    for (const char* line : {"TS.CREATE s LABELS k v", "TS.CREATE d", "TS.CREATERULE s d AGGREGATION sum 10"})
      ASSERT_EQ(run(line), "+OK");
  }
};

TEST_F(TimeSeries, RandomWritesAgreeWithAMapAndSurviveAPayload) {
  stop_recording();
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937_64 random(seed);
    run("DEL k");
    run(fmt::format("TS.CREATE k CHUNK_SIZE 64 DUPLICATE_POLICY LAST ENCODING {}COMPRESSED",
                    seed % 3 == 0 ? "UN" : ""));
    std::map<uint64_t, uint64_t> model;
    for (int step = 0; step < 150; ++step) {
      const uint64_t newest = model.empty() ? 0 : model.rbegin()->first;
      const uint64_t time = random() % 3 == 0 ? random() % (newest + 1)
                                              : newest + random() % (1ULL << random() % (2 * seed + 3));
      if (random() % 10 == 0) {
        const uint64_t to = time + random() % (newest / 4 + 1);
        const size_t erased = std::erase_if(
            model, [&](const auto& sample) { return sample.first >= time && sample.first <= to; });
        ASSERT_EQ(run(fmt::format("TS.DEL k {} {}", time, to)), std::to_string(erased));
        continue;
      }
      const double value = random() % 2 == 0 ? static_cast<double>(random() % 3)
                                             : std::bit_cast<double>(random() & ~(1ULL << 62));
      ASSERT_EQ(run(fmt::format("TS.ADD k {} {}", time, value)), std::to_string(time));
      model[time] = std::bit_cast<uint64_t>(value);
    }
    ASSERT_EQ(content("k"), model) << seed;
    const std::string payload =
        rdb::dump_value(engine.keyspace.types.formats(), *engine.keyspace.find_stored(0, "k"), seed % 2 == 0);
    ASSERT_EQ(run_words({"RESTORE", "copy", "0", payload, "REPLACE"}), "+OK");
    ASSERT_EQ(content("copy"), model) << seed;
  }
}

TEST_F(TimeSeries, ACompactionEqualsTheAggregationOfItsSourceAfterLateSamplesAndDeletions) {
  stop_recording();
  std::mt19937 random(1);
  for (const char* aggregator : {"min", "sum", "avg", "first", "last", "count", "var.s", "twa"}) {
    for (const char* line : {"FLUSHALL", "TS.CREATE s DUPLICATE_POLICY SUM", "TS.CREATE d"}) run(line);
    run(fmt::format("TS.CREATERULE s d AGGREGATION {} 10 3", aggregator));
    for (unsigned step = 1; step < 100; ++step) {
      const unsigned time = random() % 2 == 0 ? 4 * step : random() % (4 * step);
      run(step % 8 == 0 ? fmt::format("TS.DEL s {} {}", time, time + random() % 30)
                        : fmt::format("TS.ADD s {} {}", time, random() % 9));
    }
    run("TS.ADD s 1000 1");
    EXPECT_EQ(run("TS.RANGE d - + LATEST"),
              run(fmt::format("TS.RANGE s - + ALIGN 3 AGGREGATION {} 10", aggregator)))
        << aggregator;
  }
}

TEST_F(TimeSeries, AWeightedAverageRegainsItsEdgesAfterTheNewestSampleIsDeleted) {
  for (const int next : {15, 25, 35}) {
    for (const char* line : {"FLUSHALL", "TS.CREATE s", "TS.CREATE d", "TS.CREATERULE s d AGGREGATION twa 10",
                             "TS.ADD s 5 0", "TS.ADD s 21 1", "TS.DEL s 21 21"})
      run(line);
    run(fmt::format("TS.MADD s {} 100 s 45 100", next));
    EXPECT_EQ(run("TS.RANGE d - + LATEST"), run("TS.RANGE s - + AGGREGATION twa 10")) << next;
  }
}

TEST_F(TimeSeries, ABucketIsCorrectedFromTheSamplesThatAreKeptWhateverTheChunkSize) {
  for (const int chunk_bytes : {48, 4096}) {
    run("FLUSHALL");
    run(fmt::format("TS.CREATE s RETENTION 10 CHUNK_SIZE {} ENCODING UNCOMPRESSED", chunk_bytes));
    for (const char* line : {"TS.CREATE d", "TS.CREATERULE s d AGGREGATION count 1000"}) run(line);
    for (int time = 2; time <= 100; time += 2) run(fmt::format("TS.ADD s {} 1", time));
    run("TS.ADD s 99 1");
    EXPECT_EQ(run("TS.GET d LATEST"), "[0, +7]") << chunk_bytes;
  }
}

TEST_F(TimeSeries, MemoryUsageCountsTheIndexOfLabels) {
  for (const char* line : {"TS.CREATE a", "TS.CREATE b LABELS k v j w"}) run(line);
  EXPECT_GT(std::stoi(run("MEMORY USAGE b")), std::stoi(run("MEMORY USAGE a")) + 200);
}

TEST_F(TimeSeries, ARuleFollowsRenamesAndEndsWithEitherKey) {
  link_sum();
  for (const char* line : {"TS.ADD s 1 5", "RENAME s s2", "RENAME d d2", "TS.ADD s2 11 1"}) run(line);
  EXPECT_EQ(run("TS.GET d2"), "[0, +5]");
  EXPECT_EQ(run("TS.QUERYINDEX k=v"), R"(["s2"])");
  run("PEXPIRE d2 5");
  advance(10);
  for (const char* line : {"TS.CREATE d2", "TS.ADD s2 21 1", "PEXPIRE s2 5"}) run(line);
  EXPECT_EQ(run("TS.GET d2"), "[]");
  advance(10);
  EXPECT_EQ(run("TS.QUERYINDEX k=v"), "[]");
}

TEST_F(TimeSeries, LabelsFollowTheirDatabase) {
  for (const char* line : {"TS.CREATE s LABELS k v", "COPY s t", "SWAPDB 0 1"}) run(line);
  EXPECT_EQ(run("TS.QUERYINDEX k=v"), "[]");
  for (const char* line : {"SELECT 1", "MOVE s 0", "SET t text", "TS.CREATE u LABELS k v", "FLUSHDB"})
    run(line);
  EXPECT_EQ(run("TS.QUERYINDEX k=v"), "[]");
  run("SELECT 0");
  EXPECT_EQ(run("TS.QUERYINDEX k=v"), R"(["s"])");
}

TEST_F(TimeSeries, NoQueryShowsAKeyThatTheUserMayNotRead) {
  for (const char* line : {"TS.CREATE mine LABELS k v", "TS.CREATE secret LABELS k v j 1",
                           "ACL SETUSER u on nopass +@timeseries ~mine %W~secret", "AUTH u x"})
    ASSERT_EQ(run(line), "+OK");
  EXPECT_EQ(run("TS.QUERYINDEX k=v"), R"(["mine"])");
  EXPECT_EQ(run("TS.QUERYLABELS LABELS"), R"(["k"])");
  EXPECT_EQ(run("TS.MGET FILTER k=v j="), R"([["mine", [], []]])");
  for (const char* line : {"TS.MGET FILTER k=v", "TS.MRANGE - + FILTER k=v", "TS.GET secret",
                           "TS.CREATERULE secret mine AGGREGATION sum 1"})
    EXPECT_THAT(run(line), StartsWith("-NOPERM")) << line;
}

TEST_F(TimeSeries, TheJournalHasTheTimeAndTheSettings) {
  run("CONFIG SET ts-retention-policy 7");
  const std::string now = run("TS.INCRBY k 2");
  run("TS.MADD k * 1 absent 1 1");
  EXPECT_THAT(replicated(),
              ::testing::IsSupersetOf({std::string("TS.CREATE k RETENTION 7 ENCODING compressed CHUNK_SIZE "
                                                   "4096 DUPLICATE_POLICY block IGNORE 0 0 LABELS"),
                                       "TS.INCRBY k 2 TIMESTAMP " + now}));
}

TEST_F(TimeSeries, TooManyEmptyBucketsAreRefusedAtOnce) {
  for (const char* line : {"TS.ADD k 0 1", "TS.ADD k 9223372036854775807 1"}) run(line);
  EXPECT_THAT(run("TS.RANGE k - + AGGREGATION sum 1 EMPTY"), HasSubstr("too many empty buckets"));
  EXPECT_EQ(run("TS.RANGE k - + COUNT 2 AGGREGATION sum 1 EMPTY"), "[[0, +1], [1, +0]]");
}

TEST_F(TimeSeries, HasTheAdditionsOfRedis810) {
  for (const char* line : {"TS.ADD a 1 2 LABELS k v", "TS.ADD b 3 4 LABELS k v"}) run(line);
  EXPECT_EQ(run("TS.NREVRANGE 2 a b - +"), "[[3, [+NaN, +4]], [1, [+2, +NaN]]]");
  EXPECT_EQ(run("TS.NRANGE 2 a b - + AGGREGATION min,count sum 5"), "[[0, [+2, +1, +4]]]");
  EXPECT_EQ(run("TS.MRANGE 2 + EXCLUDEEMPTY FILTER k=v"), R"([["b", [], [[3, +4]]]])");
  auto& reader = connect();
  reader.run("TS.READ a $ BLOCK 0 2");
  for (const char* line : {"TS.ADD a 5 5", "TS.ADD a 6 6"}) run(line);
  EXPECT_EQ(reader.next_reply(), "[[5, +5], [6, +6]]");
  reader.run("TS.READ a + BLOCK 10 2");
  advance(20);
  EXPECT_EQ(reader.next_reply(), "[[6, +6]]");
}

TEST_F(TimeSeries, ASnapshotKeepsALargeSeriesAndItsRuleAsTheyWere) {
  stop_recording();
  link_sum();
  for (int time = 0; time < 20'000; ++time) run(fmt::format("TS.ADD s {} {}", time, time / 7.0));
  const char* question = "TS.RANGE s - + AGGREGATION sum,count 1000";
  const std::string before = run(question);
  const std::string open_bucket = run("TS.GET d LATEST");
  SnapshotBytes target;
  engine.feature<Snapshots>().request(target);
  while (target.bytes.empty()) advance(1);
  ASSERT_FALSE(target.finished);
  for (const char* line : {"TS.ADD s 19999 1 ON_DUPLICATE SUM", "TS.DEL s 5 19000", "DEL s"}) run(line);
  target.take_the_rest(*this);
  TestEngine other;
  load_snapshot(other, target.bytes);
  EXPECT_EQ(other.run(question), before);
  EXPECT_EQ(other.run("TS.GET d LATEST"), open_bucket);
  EXPECT_EQ(other.run("TS.QUERYINDEX k=v"), R"(["s"])");
}

}  // namespace
}  // namespace rk::test
