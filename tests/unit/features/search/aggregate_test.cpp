// What the recorded scripts cannot show: time, memory, limits, and what happens between the reads of a
// cursor.
#include <algorithm>
#include <random>
#include <set>

#include "conversation/conversation.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk::test {
namespace {

using ::testing::EndsWith;

class Aggregation : public Conversation {
 protected:
  Aggregation() { run("FT.CREATE i PREFIX 1 d: SCHEMA n NUMERIC t TEXT k NUMERIC SORTABLE"); }

  void add_documents(int count) {
    for (int n = 1; n <= count; ++n) run(fmt::format("HSET d:{0} n {0} t kite{0} k {1}", n, n % 3));
  }
  std::string apply(const std::string& expression) {
    return run_words({"FT.AGGREGATE", "i", "*", "APPLY", expression, "AS", "x"});
  }

  static std::string repeated(std::string_view text, size_t count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
  }
};

TEST_F(Aggregation, SortsAsAFullSortWould) {
  std::mt19937 chance(1);
  std::vector<std::pair<int, int>> rows;
  for (int n = 0; n < 500; ++n) {
    rows.emplace_back(chance() % 40, n);
    run(fmt::format("HSET d:{0} k {1} n {0}", n, rows.back().first));
  }
  std::sort(rows.begin(), rows.end());
  for (const std::string_view direction : {"ASC", "DESC"}) {
    for (const auto& [offset, count] : {std::pair(0, 1), {3, 20}, {100, 90}, {490, 50}, {600, 1}}) {
      std::string expected = "[500";
      for (int i = offset; i < std::min(offset + count, 500); ++i) {
        expected += fmt::format(R"(, ["n", "{}", "k", "{}"])", rows[i].second, rows[i].first);
      }
      EXPECT_EQ(
          run(fmt::format("FT.AGGREGATE i * LOAD 1 n SORTBY 2 @k {} LIMIT {} {}", direction, offset, count)),
          expected + "]");
    }
    std::reverse(rows.begin(), rows.end());
  }
}

TEST_F(Aggregation, GivesTheSameRowsByItsShortcuts) {
  std::mt19937 chance(2);
  for (int n = 0; n < 10'000; ++n) {
    const std::string key = n % 50 == 0 ? "" : fmt::format("k {}", chance() % 3000);
    run(fmt::format("HSET d:{0} n {0} t {1} {2}", n, n % 1000 == 0 ? "rare" : "usual", key));
  }
  const auto rows_of = [](const std::string& reply) { return reply.substr(reply.find(',')); };
  for (const std::string query : {"*", "usual", "rare", "'@n:[500 inf]'"}) {
    for (const std::string steps :
         {"SORTBY 1 @k", "SORTBY 2 @k DESC LIMIT 4 3", "SORTBY 4 @k DESC @n ASC MAX 1", "LIMIT 3 4"}) {
      const auto reply_with = [&](std::string_view options) {
        return run(fmt::format("FT.AGGREGATE i {} {} LOAD 1 n {}", query, options, steps));
      };
      // After a FILTER and WITHCOUNT there is no shortcut.
      const std::string expected = reply_with("WITHCOUNT FILTER 1");
      EXPECT_EQ(reply_with("WITHCOUNT"), expected);
      EXPECT_EQ(rows_of(reply_with("WITHOUTCOUNT")), rows_of(expected));
    }
  }
  EXPECT_EQ(run("FT.AGGREGATE i '@n:[500 inf]' LIMIT 0 0"), "[9500]");
}

TEST_F(Aggregation, SortsValuesOfAnyKinds) {
  add_documents(4);
  EXPECT_EQ(
      run("FT.AGGREGATE i * LOAD 1 n APPLY 'case(@n==1, \"0\", case(@n==2, 0/0, case(@n==3, 9, NULL)))' AS n "
          "SORTBY 1 @n"),
      R"([4, ["n", nil], ["n", "9"], ["n", "nan"], ["n", "0"]])");
}

TEST_F(Aggregation, ComputesWhatRedisGetsWrong) {
  add_documents(1);
  for (const auto& [expression, result] : {std::pair("8-2+1", "7"),
                                           {".5", "0.5"},
                                           {"0/0", "nan"},
                                           {"geodistance(0/0, 1)", "nan"},
                                           {"day(5e9)", "4999968000"}}) {
    EXPECT_EQ(apply(expression), fmt::format(R"([1, ["x", "{}"]])", result));
  }
  run("HSET d:2 n 10");
  run("HSET d:3 n 2.50");
  EXPECT_EQ(run("FT.AGGREGATE i * LOAD * SORTBY 2 @n DESC MAX 2"), R"([3, ["n", "10"], ["n", "2.50"]])");
}

TEST_F(Aggregation, LooksFurtherWhenAFilterLeavesAPageShort) {
  add_documents(1000);
  EXPECT_EQ(run("FT.AGGREGATE i * LOAD 1 n FILTER '@n % 400 == 0' LIMIT 0 2"),
            R"([1, ["n", "400"], ["n", "800"]])");
}

TEST_F(Aggregation, PagesThroughEveryRowOnceAfterRewrites) {
  for (const int count : {150, 300}) {
    add_documents(count);
    for (int n = 7; n <= count; n += 7) run(fmt::format("HSET d:{} t again", n));
    std::set<std::string> rows;
    for (int offset = 0; offset < count; ++offset) {
      const std::string page = run(fmt::format("FT.AGGREGATE i * LOAD 1 n LIMIT {} 1", offset));
      rows.insert(page.substr(page.find(',')));
    }
    EXPECT_EQ(rows.size(), count);
  }
}

TEST_F(Aggregation, FusesInFavourOfTheGreaterInnerProduct) {
  run("FT.CREATE v ON JSON SCHEMA $.t AS t TEXT $.v AS v VECTOR FLAT 6 TYPE INT8 DIM 1 DISTANCE_METRIC IP");
  run(R"(JSON.SET far $ '{"v": [1]}')");
  run(R"(JSON.SET near $ '{"v": [3]}')");
  for (const std::string search : {"KNN 2 K 2", "RANGE 2 RADIUS 9 FILTER *"}) {
    EXPECT_THAT(run("FT.HYBRID v SEARCH x VSIM @v $b " + search +
                    R"( COMBINE LINEAR 4 ALPHA 0 BETA 1 PARAMS 2 b "\x01")"),
                HasSubstr(R"([["__key", "near", "__score", "2"], ["__key", "far", "__score", "1"]])"));
  }
}

TEST_F(Aggregation, CountsAndRanksExactly) {
  add_documents(3000);
  EXPECT_EQ(
      run("FT.AGGREGATE i * GROUPBY 0 REDUCE COUNT_DISTINCTISH 1 @t AS d REDUCE QUANTILE 2 @n 0.999 AS q"),
      R"([1, ["d", "3000", "q", "2997"]])");
}

TEST_F(Aggregation, SamplesFromTheWholeGroup) {
  add_documents(4);
  std::set<std::string> replies;
  for (int i = 0; i < 200; ++i)
    replies.insert(run("FT.AGGREGATE i * GROUPBY 0 REDUCE RANDOM_SAMPLE 2 @n 1 AS s"));
  EXPECT_EQ(replies.size(), 4);
}

TEST_F(Aggregation, RefusesWhatPassesALimit) {
  add_documents(1);
  EXPECT_EQ(apply(repeated("(", 900) + "1" + repeated(")", 900)), R"([1, ["x", "1"]])");
  EXPECT_THAT(apply(repeated("(", 30000)), HasSubstr("1000 operations deep"));
  EXPECT_THAT(apply(repeated("!", 30000)), HasSubstr("1000 operations deep"));
  EXPECT_THAT(apply(repeated("1 + ", 2000) + "1"), HasSubstr("1000 operations deep"));
  EXPECT_THAT(apply(repeated(" ", 70000) + "1"), HasSubstr("at most 65536 bytes"));
  EXPECT_THAT(run("FT.AGGREGATE i *" + repeated(" APPLY 1 AS x", 5000)), HasSubstr("at most 4096 steps"));
  EXPECT_THAT(run("FT.AGGREGATE i * LOAD 1 t" + repeated(R"( APPLY 'format("%s%s", @t, @t)' AS t)", 40)),
              HasSubstr("at most 256 MB of text"));
}

TEST_F(Aggregation, RefusesToHoldTooMuch) {
  add_documents(600);
  const std::string to_a_megabyte = repeated(R"( APPLY 'format("%s%s%s%s", @t, @t, @t, @t)' AS t)", 9);
  EXPECT_THAT(run("FT.AGGREGATE i * LOAD 1 t" + to_a_megabyte), HasSubstr("at most 512 MB of memory"));
}

TEST_F(Aggregation, StopsMultiplyingGroupsWhenTimeIsUp) {
  add_documents(1);
  run("CONFIG SET search-on-timeout fail");
  std::string command = "FT.AGGREGATE i * TIMEOUT 5 APPLY 'split(\"" + repeated("x,", 1000) + "\")' AS a";
  command += " APPLY @a AS b APPLY @a AS c APPLY @a AS d GROUPBY 4 @a @b @c @d";
  clock.ns_per_reading = 1'000'000;
  EXPECT_THAT(run(command), EndsWith("Timeout limit was reached"));
}

TEST_F(Aggregation, GivesWhatItHasInTimeButNoPartOfAGroup) {
  add_documents(3000);
  run("HELLO 3");
  clock.ns_per_reading = 1'000'000;
  const std::string slow = "FT.AGGREGATE i * TIMEOUT 20 APPLY '" + repeated("1 + ", 100) + "1' AS x ";
  EXPECT_THAT(run(slow + "SORTBY 1 @n MAX 1"),
              AllOf(HasSubstr(R"("n": "1")"), HasSubstr("Timeout limit was reached")));
  EXPECT_THAT(run(slow + "GROUPBY 0 REDUCE COUNT 0"),
              AllOf(HasSubstr("results: []"), HasSubstr("Timeout limit")));
  EXPECT_THAT(run(slow + "GROUPBY 0 WITHCURSOR"), AllOf(StartsWith("-"), HasSubstr("Timeout limit")));
  run("CONFIG SET search-on-timeout fail");
  EXPECT_THAT(run(slow), AllOf(StartsWith("-"), HasSubstr("Timeout limit")));
}

TEST_F(Aggregation, FailsAtALaterRowOnlyIfTimeoutsFail) {
  add_documents(2);
  run("HDEL d:2 t");
  EXPECT_EQ(run("FT.AGGREGATE i * LOAD 1 t APPLY 1 AS x FILTER @t"), R"([1, ["t", "kite1", "x", "1"]])");
  run("CONFIG SET search-on-timeout fail");
  EXPECT_THAT(run("FT.AGGREGATE i * LOAD 1 t FILTER @t"), StartsWith("-SEARCH_VALUE_NOT_FOUND"));
}

class AggregationCursor : public Aggregation {
 protected:
  // Each of these two gives the batch, and remembers the ID.
  std::string open(const std::string& steps) { return take_batch(run("FT.AGGREGATE i * " + steps)); }
  std::string read(const std::string& options = "") {
    return take_batch(run("FT.CURSOR READ i " + id + options));
  }

  std::string id;

 private:
  std::string take_batch(const std::string& reply) {
    if (reply.starts_with('-')) return reply;
    const size_t comma = reply.rfind(", ");
    id = reply.substr(comma + 2, reply.size() - comma - 3);
    return reply.substr(1, comma - 1);
  }
};

TEST_F(AggregationCursor, LeavesOutDocumentsThatHaveChanged) {
  add_documents(6);
  run("PEXPIRE d:4 10");
  EXPECT_EQ(open("LOAD 1 t WITHCURSOR COUNT 1"), R"([1, ["t", "kite1"]])");
  run("DEL d:2");
  run("HSET d:new t successor");  // It takes the number of d:2.
  run("HSET d:3 t other");
  advance(20);
  EXPECT_EQ(read(" COUNT 9"), R"([1, ["t", "kite5"], ["t", "kite6"]])");
  EXPECT_EQ(id, "0");
}

TEST_F(AggregationCursor, KeepsSortedRowsAsTheyWere) {
  add_documents(3);
  open("LOAD 1 __key LOAD * SORTBY 2 @n DESC WITHCURSOR COUNT 2");
  run("DEL d:1");
  EXPECT_EQ(read(), R"([0, ["__key", "d:1", "n", "1", "t", "kite1", "k", "1"]])");
}

TEST_F(AggregationCursor, OutlivesItsQueryAndAChangeOfSchema) {
  add_documents(2);
  run("FT.CREATE other PREFIX 1 none: SCHEMA n NUMERIC");
  open("LOAD 2 n t APPLY matched_terms() AS m WITHCURSOR COUNT 1");
  EXPECT_THAT(run("FT.CURSOR READ other " + id), StartsWith("-Cursor not found"));
  EXPECT_EQ(run("FT.ALTER i SKIPINITIALSCAN SCHEMA ADD a TAG b TAG c TAG"), "+OK");
  EXPECT_EQ(read(), R"([1, ["n", "2", "t", "kite2", "m", nil]])");
}

TEST_F(AggregationCursor, LosesNoRowToATimeout) {
  add_documents(300);
  const std::string steps = "TIMEOUT 20 APPLY '" + repeated("1 + ", 300) + "1' AS x WITHCURSOR";
  clock.ns_per_reading = 1'000'000;
  std::string rows = open(steps);
  ASSERT_NE(id, "0");
  for (int reads = 0; id != "0" && reads < 300; ++reads) rows += read();
  EXPECT_EQ(std::count(rows.begin(), rows.end(), 'x'), 300);
}

TEST_F(AggregationCursor, EndsWhenLeftIdle) {
  add_documents(5);
  open("WITHCURSOR COUNT 1 MAXIDLE 1000");
  for (int reads = 0; reads < 2; ++reads) {
    advance(900);
    EXPECT_EQ(read(), "[1, []]");
  }
  advance(1100);
  EXPECT_THAT(read(), StartsWith("-Cursor not found"));

  run("CONFIG SET search-cursor-max-idle 50");
  open("WITHCURSOR COUNT 1 MAXIDLE 1000");
  advance(60);
  EXPECT_THAT(read(), StartsWith("-Cursor not found"));
}

TEST_F(AggregationCursor, EndsWithItsIndex) {
  for (const std::string_view ending : {"FT.DROPINDEX i", "FLUSHALL"}) {
    add_documents(2);
    EXPECT_EQ(open("WITHCURSOR COUNT 1"), "[1, []]");
    run(ending);
    run("FT.CREATE i PREFIX 1 d: SCHEMA n NUMERIC");
    EXPECT_THAT(read(), StartsWith("-Cursor not found"));
  }
}

TEST_F(AggregationCursor, IsOneOfALimitedNumber) {
  add_documents(2);
  run("CONFIG SET search-index-cursor-limit 1");
  open("WITHCURSOR COUNT 1");
  EXPECT_THAT(run("FT.INFO i"), HasSubstr("index_total, 1"));
  EXPECT_THAT(open("WITHCURSOR COUNT 1"), HasSubstr("INDEX_CURSOR_LIMIT of 1"));
  EXPECT_EQ(run("FT.CURSOR DEL i " + id), "+OK");
  EXPECT_EQ(open("WITHCURSOR COUNT 1"), "[1, []]");
}

TEST_F(AggregationCursor, CountsAsDataUntilItEnds) {
  stop_recording();
  add_documents(2000);
  const size_t before = memory::data_bytes();
  open("LOAD 1 t SORTBY 1 @n MAX 2000 WITHCURSOR COUNT 1");
  EXPECT_GT(memory::data_bytes(), before + 2000 * 40);
  run("FT.CURSOR DEL i " + id);
  EXPECT_LT(memory::data_bytes(), before + 10'000);
}

TEST_F(AggregationCursor, NeedsAccessToTheKeysForEachRead) {
  add_documents(3);
  run("ACL SETUSER reader on nopass +@all ~d:*");
  run("AUTH reader x");
  open("WITHCURSOR COUNT 1");
  EXPECT_EQ(read(), "[1, []]");
  run("ACL SETUSER reader resetkeys ~other:*");
  EXPECT_THAT(read(), StartsWith("-NOPERM"));
  EXPECT_THAT(run("FT.CURSOR DEL i " + id), StartsWith("-NOPERM"));
}

}  // namespace
}  // namespace rk::test
