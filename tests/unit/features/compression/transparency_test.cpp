// Nobody can tell that a value is compressed, except by the memory that it saves.

#include "redkite/base/memory/memory.hpp"
#include "unit/features/compression/support.hpp"

namespace rk::test {
namespace {

class Cold : public CompressionTest {
 protected:
  static constexpr size_t kCount = 2000;

  Cold() {
    write_records(0, kCount);
    let_all_go_cold();
  }
};

TEST_F(CompressionTest, OnlyValuesThatWereIdleForAMinuteShrink) {
  write_records(0, 2000);
  pass_seconds(50);
  EXPECT_EQ(figure("compressed_values"), 0);
  run("GET user:7");

  pass_seconds(20);

  EXPECT_EQ(figure("compressed_values"), 1999);
  EXPECT_FALSE(is_compressed("user:7"));
  EXPECT_GT(figure("compression_ratio"), 3);
  EXPECT_GT(figure("used_memory_uncompressed"), figure("used_memory") + 300'000);
  EXPECT_THAT(run("MEMORY STATS"), HasSubstr(R"("compression.values", 1999)"));
  for (size_t i = 0; i < 2000; ++i) ASSERT_TRUE(holds(key(i), record(i)));
}

TEST_F(CompressionTest, UnderLrmAValueThatIsOnlyReadIsNotTakenForIdle) {
  run("CONFIG SET maxmemory-policy allkeys-lrm");
  write_records(0, 100);
  for (int i = 0; i < 70; ++i) {
    run("GET user:1");
    pass_seconds(1);
  }
  EXPECT_FALSE(is_compressed("user:1"));
}

TEST_F(CompressionTest, TheUncompressedSizeIsWhatThePlainValuesTook) {
  std::string page;
  for (size_t i = 0; page.size() < 17'000; ++i) page += record(i);
  for (size_t i = 0; i < 200; ++i) set(key(i), page);
  const double plain_bytes = figure("used_memory");

  let_all_go_cold();

  ASSERT_EQ(figure("compressed_values"), 200);
  EXPECT_NEAR(figure("used_memory_uncompressed"), plain_bytes, 200'000);
}

TEST_F(CompressionTest, ItIsNoChangeToTheKey) {
  write_records(0, 2000);
  Client& watcher = connect();
  watcher.run("HELLO 3");
  watcher.run("CLIENT TRACKING ON");
  watcher.run("WATCH user:1");
  watcher.run("STRLEN user:1");
  const uint64_t changes = engine.keyspace.change_count();

  let_all_go_cold();
  ASSERT_TRUE(is_compressed("user:1"));
  EXPECT_EQ(run("OBJECT IDLETIME user:1"), "70");
  for (int i = 0; i < 10; ++i) run("GET user:1");
  ASSERT_FALSE(is_compressed("user:1"));

  EXPECT_THAT(events(), IsEmpty());
  EXPECT_THAT(replicated(), IsEmpty());
  EXPECT_EQ(engine.keyspace.change_count(), changes);
  EXPECT_EQ(watcher.next_reply(), kBlocked);
  watcher.run("MULTI");
  EXPECT_EQ(watcher.run("EXEC"), "[]");
}

TEST_F(CompressionTest, EveryPackedTypeGivesTheSameReplies) {
  const std::string text(50, 'x');
  for (const char* command : {"SET string {0}{0}", "HSET hash a {0} b {0}", "RPUSH list {0} {0}",
                              "SADD set a{0} b{0}", "ZADD zset 1 a{0} 2 b{0}"}) {
    run(fmt::format(fmt::runtime(command), text));
  }
  const auto describe = [this](std::string_view name) {
    std::string replies;
    for (const char* command : {"TYPE", "OBJECT ENCODING", "DUMP", "MEMORY USAGE"})
      replies += run(fmt::format("{} {}", command, name));
    return replies;
  };
  std::map<std::string, std::string> before;
  for (const char* name : {"string", "hash", "list", "set", "zset"}) before[name] = describe(name);

  let_all_go_cold();

  for (const auto& [name, replies] : before) {
    EXPECT_EQ(describe(name), replies);
    EXPECT_TRUE(is_compressed(name)) << name;
  }
  EXPECT_EQ(run("HSET hash c d"), "1");
  EXPECT_EQ(run("HGET hash b"), bulk(text));
  EXPECT_EQ(run("SET string new GET"), bulk(text + text));
}

TEST_F(Cold, ReadsScansAndDeadlinesLeaveAValueCompressed) {
  for (const char* command : {"GET user:1", "STRLEN user:1", "KEYS *", "SCAN 0 COUNT 9999 TYPE string",
                              "EXPIRE user:1 99", "TTL user:1", "PERSIST user:1", "GETEX user:1 EX 99",
                              "GETEX user:1 PERSIST", "SET user:1 x NX", "COPY user:1 copy"}) {
    run(command);
    EXPECT_TRUE(is_compressed("user:1")) << command;
  }
  EXPECT_TRUE(holds("user:1", record(1)));
  EXPECT_TRUE(holds("copy", record(1)));
}

TEST_F(Cold, GetexGivesTheValueAndSetsTheDeadline) {
  EXPECT_EQ(run("GETEX user:1 EX 99"), bulk(record(1)));
  EXPECT_EQ(run("TTL user:1"), "99");
  EXPECT_EQ(run("GETEX user:1 PXAT 1"), bulk(record(1)));
  EXPECT_EQ(run("EXISTS user:1"), "0");
}

TEST_F(Cold, OnlyReadsInQuickSuccessionMakeAValueHot) {
  for (int i = 0; i < 10; ++i) {
    run("GET user:1");
    pass_seconds(11);
  }
  for (int i = 0; i < 10; ++i) run("GET user:2");

  EXPECT_TRUE(is_compressed("user:1"));
  EXPECT_FALSE(is_compressed("user:2"));
  EXPECT_TRUE(holds("user:2", record(2)));
}

TEST_F(Cold, CopiesDoNotPileUpInACommandThatReadsManyKeys) {
  std::vector<std::string> mget = {"MGET"};
  for (size_t i = 0; i < kCount; ++i) {
    mget.push_back(key(i));
    run(fmt::format("RPUSH ids {}", i));
  }
  size_t reads = 0;
  size_t most_bytes = 0;
  const Subscription<&Keyspace::Signals::read_compressed> on_read(
      engine.keyspace.signals.read_compressed, [&](int, uint64_t, Entry&) {
        ++reads;
        most_bytes = std::max(most_bytes, memory::entries.live_bytes());
      });
  const size_t bytes_before = memory::entries.live_bytes();

  run_words(mget);
  run("SORT ids BY user:* ALPHA GET user:*");
  run(R"(EVAL "for i = 0, 1999 do redis.call('GET', 'user:' .. i) end" 0)");

  EXPECT_EQ(reads, 4 * kCount);
  EXPECT_LT(most_bytes, bytes_before + 2000);
}

TEST_F(Cold, ADictionaryNeverServesAnotherDatabase) {
  run("MOVE user:1 1");
  run("COPY user:2 user:2 DB 1");
  run("SWAPDB 0 2");
  write_records(0, 10);
  let_all_go_cold();

  const auto dictionary_of = [this](int db, std::string_view name) -> const Codec* {
    const Entry& entry = *engine.keyspace.find_stored(db, name);
    return entry.compressed() ? &Codec::of(entry) : nullptr;
  };
  ASSERT_NE(dictionary_of(2, "user:2"), nullptr);
  EXPECT_NE(dictionary_of(1, "user:1"), dictionary_of(2, "user:2"));
  EXPECT_NE(dictionary_of(1, "user:2"), dictionary_of(2, "user:2"));
  EXPECT_NE(dictionary_of(0, "user:2"), dictionary_of(2, "user:2"));
  EXPECT_TRUE(holds("user:1", record(1), 1));
}

TEST_F(CompressionTest, AUserWhoCanWatchTheMemorySharesNoDictionaryWithUnreadableKeys) {
  run("ACL SETUSER watcher on nopass +@all ~user:1* %W~user:2*");
  run("ACL SETUSER other on nopass +get +set ~user:3*");
  write_records(0, 4000);
  let_all_go_cold();

  const auto dictionary_of = [this](std::string_view name) {
    return &Codec::of(*engine.keyspace.find_stored(0, name));
  };
  EXPECT_EQ(dictionary_of("user:1000"), dictionary_of("user:1001"));
  EXPECT_NE(dictionary_of("user:1000"), dictionary_of("user:3000"));
  EXPECT_EQ(dictionary_of("user:3000"), dictionary_of("user:400"));
  EXPECT_FALSE(is_compressed("user:2000"));
}

TEST_F(Cold, DictionariesGoWithAFlush) {
  ASSERT_EQ(figure("compression_dictionaries"), 1);
  run("FLUSHALL");
  advance(100);
  EXPECT_EQ(figure("compression_dictionary_bytes"), 0);
}

TEST_F(Cold, ADictionaryGoesWithItsLastValue) {
  for (size_t i = 0; i < kCount; ++i)
    run_words(i % 2 == 0 ? std::vector<std::string>{"DEL", key(i)}
                         : std::vector<std::string>{"SET", key(i), "x"});
  advance(200);
  EXPECT_EQ(figure("compressed_bytes"), 0);
  EXPECT_EQ(figure("compression_dictionary_bytes"), 0);
}

TEST_F(Cold, SwitchingItOffExpandsEverything) {
  run("CONFIG SET compression no");
  let_all_go_cold();

  EXPECT_EQ(figure("compressed_values"), 0);
  EXPECT_EQ(figure("compression_dictionary_bytes"), 0);
  for (size_t i = 0; i < kCount; ++i) ASSERT_TRUE(holds(key(i), record(i)));
}

TEST_F(CompressionTest, LocksFiltersAndFieldsWithDeadlinesStayPlain) {
  const std::string text(60, 'x');
  run(fmt::format("LOCK.ACQUIRE lock {} 900000", text));
  run("BF.RESERVE filter 0.01 1000");
  run(fmt::format("HSETEX hash EX 80 FIELDS 2 a {0} b {0}", text));

  let_all_go_cold();

  EXPECT_EQ(run("DBSIZE"), "3");
  EXPECT_EQ(figure("compressed_values"), 0);
}

}  // namespace
}  // namespace rk::test
