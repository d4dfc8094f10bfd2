// Where indexes meet the rest of the server.

#include "conversation/conversation.hpp"
#include "conversation/garbage.hpp"
#include "features/persistence/load/rdb_load.hpp"
#include "features/search/catalog.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/rdb/module.hpp"

namespace rk::test {
namespace {

using ::testing::Not;

class Indexes : public Conversation {
 protected:
  Indexes() { run("FT.CREATE i PREFIX 1 d: SCHEMA t TEXT g TAG n NUMERIC SORTABLE"); }

  void fill(int count) {
    for (int number = 0; number < count; ++number)
      run(fmt::format("HSET d:{0} t 'kite word{0} number{1}' g tag{0} n {0}", number, number % 50));
  }
  std::string count(std::string_view query, std::string_view index = "i") {
    return run(fmt::format("FT.SEARCH {} '{}' LIMIT 0 0 DIALECT 2", index, query));
  }
  const search::CatalogEntry& entry(std::string_view name) {
    return *engine.feature<search::Catalog>().find(name);
  }
  // Makes a build, or any other work that watches the clock, take many steps.
  void slow_down() { clock.ns_per_reading = 100'000; }
};

TEST_F(Indexes, AreRightInsideATransaction) {
  run("MULTI");
  for (const char* line : {"HSET d:1 t kite", "FT.SEARCH i kite NOCONTENT", "RENAME d:1 d:2",
                           "FT.SEARCH i kite NOCONTENT", "DEL d:2", "FT.SEARCH i kite NOCONTENT"})
    run(line);
  EXPECT_EQ(run("EXEC"), R"([1, [1, "d:1"], +OK, [1, "d:2"], 1, [0]])");
}

TEST_F(Indexes, CoverOnlyDatabaseZero) {
  run("HSET d:1 t kite");
  run("SELECT 1");
  run("HSET d:2 t kite");
  run("FLUSHDB");
  EXPECT_EQ(run("FT.SEARCH i kite"), R"([1, "d:1", ["t", "kite"]])");
  run("SELECT 0");
  run("FLUSHDB");
  EXPECT_EQ(run("FT._LIST"), "[]");
}

TEST_F(Indexes, PassOverKeysThatAreDueOnAReplica) {
  run("HSET d:1 t kite");
  run("PEXPIRE d:1 10");
  engine.upkeep().suspend_as_replica();
  clock.elapsed_ns += 20'000'000;
  EXPECT_EQ(count("kite"), "[0]");
  EXPECT_EQ(entry("i").index->documents().size(), 1);
}

TEST_F(Indexes, CountAgainstMaxmemoryAndShrinkWithEviction) {
  stop_recording();
  collect_garbage();
  const size_t before = memory::data_bytes();
  fill(3000);
  const size_t used = memory::data_bytes() - before;
  EXPECT_GT(used, entry("i").index->memory().total());

  run(fmt::format("CONFIG SET maxmemory-policy allkeys-lru maxmemory {}", before + used * 3 / 4));
  advance(500);
  const std::string found = count("kite");
  const size_t left = engine.keyspace.key_count(0);
  EXPECT_THAT(left, ::testing::AllOf(::testing::Gt(500), ::testing::Lt(2900)));
  EXPECT_EQ(found, fmt::format("[{}]", left));
}

TEST_F(Indexes, AreBuiltInSlicesWhileAQueryWaits) {
  fill(1000);
  slow_down();
  EXPECT_EQ(run("FT.CREATE late SCHEMA t TEXT"), "+OK");
  EXPECT_THAT(run("FT.INFO late"), HasSubstr("+indexing, 1"));
  Client& reader = connect();
  EXPECT_EQ(reader.run("FT.SEARCH late kite LIMIT 0 0"), kBlocked);
  for (int number = 0; number < 10; ++number) run(fmt::format("HSET d:{} t gull", number));
  advance(900);
  EXPECT_EQ(reader.next_reply(), "[990]");
  EXPECT_THAT(run("FT.INFO late"), HasSubstr("+indexing, 0"));
}

TEST_F(Indexes, ATransactionFinishesTheBuildItself) {
  fill(1000);
  slow_down();
  for (const char* line : {"MULTI", "FT.CREATE late SCHEMA t TEXT", "FT.SEARCH late kite LIMIT 0 0"})
    run(line);
  EXPECT_EQ(run("EXEC"), "[+OK, [1000]]");
}

TEST_F(Indexes, AWaitingQueryHearsOfADrop) {
  fill(1000);
  slow_down();
  run("FT.CREATE late SCHEMA t TEXT");
  Client& reader = connect();
  Client& leaver = connect();
  reader.run("FT.SEARCH late kite");
  leaver.run("FT.SEARCH late kite");
  leaver.disconnect();
  run("FT.DROPINDEX late");
  advance(20);
  EXPECT_THAT(reader.next_reply(), StartsWith("-SEARCH_INDEX_NOT_FOUND"));
}

TEST_F(Indexes, AnAddedFieldIsIndexedByTheNextWriteIfTheScanIsSkipped) {
  run("HSET d:1 t kite u gull");
  run("FT.ALTER i SKIPINITIALSCAN SCHEMA ADD u TEXT");
  EXPECT_EQ(count("gull"), "[0]");
  run("HSET d:1 other 1");
  EXPECT_EQ(count("gull kite"), "[1]");
  run("DEL d:1");
  EXPECT_EQ(entry("i").index->posting_count(), 0);
}

TEST_F(Indexes, ReplicateUnderRedissNames) {
  run("HSET d:1 t kite");
  replicated();
  for (const char* line : {"FT.ALTER i SCHEMA ADD u TAG", "FT.ALIASADD a i", "FT.SYNUPDATE a g x y",
                           "FT.CREATE i SCHEMA t TEXT", "FT.DROPINDEX a DD"})
    run(line);
  EXPECT_THAT(replicated(), ElementsAre("_FT._ALTERIFNX i SCHEMA ADD u TAG", "_FT._ALIASADDIFNX a i",
                                        "_FT.SYNUPDATE a g x y", "MULTI",
                                        "_FT._DROPINDEXIFX i _FORCEKEEPDOCS", "DEL d:1", "EXEC"));
}

TEST_F(Indexes, ATemporaryOneGoesWithItsDocumentsOnceIdle) {
  run("FT.CREATE brief PREFIX 1 b: TEMPORARY 2 SCHEMA t TEXT");
  run("HSET b:1 t kite");
  advance(1500);
  EXPECT_EQ(count("kite", "brief"), "[1]");
  advance(1500);
  EXPECT_EQ(run("EXISTS b:1"), "1");
  replicated();
  advance(1000);
  EXPECT_THAT(replicated(),
              ElementsAre("MULTI", "_FT._DROPINDEXIFX brief _FORCEKEEPDOCS", "DEL b:1", "EXEC"));
  EXPECT_EQ(run("FT._LIST"), "[+i]");
}

TEST_F(Indexes, NeedRightsToEveryKeyThatTheyCouldCover) {
  run("HSET d:1 t kite");
  for (const std::string_view keys : {"~d:", "~d:?", "~d:1*", "%W~d:*", "~other*", "~d\\\\*"}) {
    run(fmt::format("ACL SETUSER u reset on nopass +@all {}", keys));
    Client& user = connect();
    user.run("AUTH u x");
    EXPECT_THAT(user.run("FT.SEARCH i kite"), StartsWith("-NOPERM")) << keys;
  }
  run("ACL SETUSER u reset on nopass +@all %R~d*");
  Client& reader = connect();
  reader.run("AUTH u x");
  EXPECT_EQ(reader.run("FT.SEARCH i kite NOCONTENT"), R"([1, "d:1"])");
  EXPECT_THAT(reader.run("FT.DROPINDEX i DD"), StartsWith("-NOPERM"));
  EXPECT_THAT(reader.run("FT.CREATE brief PREFIX 1 d: TEMPORARY 1 SCHEMA t TEXT"), StartsWith("-NOPERM"));
  EXPECT_THAT(reader.run("FT.CREATE wide SCHEMA t TEXT"), StartsWith("-NOPERM"));
}

TEST_F(Indexes, AQueryObeysItsTimeout) {
  fill(3000);
  clock.ns_per_reading = 2'000'000;
  run("HELLO 3");
  EXPECT_THAT(run("FT.SEARCH i kite LIMIT 0 0 TIMEOUT 1"),
              ::testing::AllOf(HasSubstr("Timeout limit was reached"), Not(HasSubstr("3000"))));
  EXPECT_THAT(run("FT.SEARCH i kite LIMIT 0 0 TIMEOUT 0"), HasSubstr("+total_results: 3000"));
  run("CONFIG SET search-on-timeout fail");
  for (const std::string_view query : {"kite", "-kite", "*zz*", "@n:[0 +inf]", "%%%wordxxxx%%%"})
    EXPECT_THAT(run(fmt::format("FT.SEARCH i '{}' TIMEOUT 1", query)), StartsWith("-SEARCH_TIMEOUT"))
        << query;
}

TEST_F(Indexes, RefuseQueriesPastTheirLimits) {
  fill(200);
  const auto repeated = [](std::string_view text, size_t times) {
    std::string all;
    for (size_t count = 0; count < times; ++count) all += text;
    return all;
  };
  for (const std::string& query :
       {repeated("(", 5000), repeated("-", 5000), repeated("@t:", 200) + "x", repeated("kite ", 300'000),
        "@g:{" + repeated("x|", 70'000) + "x}", repeated("word* ", 1400)})
    EXPECT_THAT(run_words({"FT.SEARCH", "i", query}), StartsWith("-SEARCH_LIMIT_OVER")) << query.substr(0, 9);
}

TEST_F(Indexes, BoundWhatParametersAndPathsCanMultiply) {
  EXPECT_THAT(run_words({"FT.SEARCH", "i", "@g:{$p $p $p}", "PARAMS", "2", "p", std::string(400'000, 'x'),
                         "DIALECT", "2"}),
              StartsWith("-SEARCH_LIMIT_OVER"));

  std::string path = "$.b[0";
  for (int count = 0; count < 100; ++count) path += ",0";
  path += ']';
  run_words({"JSON.SET", "j:1", "$", R"({"b":[")" + std::string(100'000, 'x') + "\"]}"});
  run_words({"FT.CREATE", "repeats", "ON", "JSON", "SCHEMA", path, "AS", "b", "TAG"});
  EXPECT_THAT(run("FT.INFO repeats"), HasSubstr("SEARCH_LIMIT_OVER"));
  run("FT.CREATE plain ON JSON SCHEMA $.t AS t TAG");
  EXPECT_EQ(run_words({"FT.SEARCH", "plain", "*", "RETURN", "1", path, "DIALECT", "3"}), R"([1, "j:1", []])");
}

TEST_F(Indexes, WritingAReplyObeysTheTimeoutToo) {
  for (int number = 0; number < 5; ++number)
    run_words({"HSET", fmt::format("d:{}", number), "g", "x", "big", std::string(70'000, 'y')});
  clock.ns_per_reading = 2'000'000;
  EXPECT_LT(run("FT.SEARCH i * TIMEOUT 1").size(), 2 * 70'000);
}

TEST_F(Indexes, HideAFieldThatIsDueButNotYetRemoved) {
  run("HSET d:1 t secret other 1");
  run("HSET d:2 t kite other secret");
  run("HPEXPIRE d:1 10 FIELDS 1 t");
  run("HPEXPIRE d:2 10 FIELDS 1 other");
  engine.upkeep().suspend_as_replica();
  advance(20);
  EXPECT_EQ(run("FT.SEARCH i 'secret | kite'"), R"([1, "d:2", ["t", "kite"]])");
}

TEST_F(Indexes, ANewFieldCannotChangeTheLanguageOfADocument) {
  run("FT.CREATE mixed LANGUAGE_FIELD lang SCHEMA t TEXT");
  run("HSET a t chevaux lang french");
  run("FT.ALTER mixed SCHEMA ADD other AS lang TAG");
  run("DEL a");
  EXPECT_EQ(entry("mixed").index->posting_count(), 0);
}

TEST_F(Indexes, DeleteTheDocumentsThatTheBuildHasNotReached) {
  fill(1000);
  slow_down();
  run("FT.CREATE late FILTER '@n >= 10' SCHEMA n NUMERIC");
  EXPECT_EQ(run("FT.DROPINDEX late DD"), "+OK");
  EXPECT_EQ(run("DBSIZE"), "10");
}

TEST_F(Indexes, FindChineseByItsCharacters) {
  run("FT.CREATE zh LANGUAGE chinese SCHEMA t TEXT");
  run("HSET 1 t 我们使用缓存，很快");
  run("HSET 2 t 存款缓慢");
  EXPECT_EQ(run("FT.SEARCH zh 缓存 NOCONTENT"), R"([1, "1"])");
}

TEST_F(Indexes, SummariesShowTheBestFragments) {
  run("HSET d:1 t 'w1 w2 kite w3 w4 w5 w6 w7 w8 kite gull w9 w10 w11 w12 gull' g 'a long tag'");
  EXPECT_EQ(run("FT.SEARCH i 'kite gull' SUMMARIZE LEN 4 FRAGS 2 SEPARATOR | HIGHLIGHT TAGS < >"),
            R"([1, "d:1", ["t", "w2 <kite> w3 w4|w8 <kite> <gull> w9|", "g", "a long tag"]])");
  EXPECT_EQ(run("FT.SEARCH i * SUMMARIZE LEN 2 FRAGS 1 RETURN 1 t"), R"([1, "d:1", ["t", "w1 w2"]])");
}

TEST_F(Indexes, ADamagedDefinitionRefusesTheFileAndChangesNothing) {
  run("FT.ALTER i SCHEMA ADD v VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2");
  const std::string record =
      rdb::module_aux_records(engine.keyspace.types.formats(), rdb::AuxPlace::kBeforeKeys);
  size_t refusals = 0;
  for (size_t place = 0; place < record.size(); ++place) {
    std::string damaged = record;
    damaged[place] = '\x3F';
    try {
      RdbLoad load(engine, RdbUse::kReplica);
      load.feed("REDIS0012" + damaged + '\xFF' + std::string(8, '\0'));
      load.end_input();
    } catch (const rdb::FormatError&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, record.size() / 2);
  EXPECT_EQ(run("FT._LIST"), "[+i]");
}

}  // namespace
}  // namespace rk::test
