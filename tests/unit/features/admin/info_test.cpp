#include "conversation/conversation.hpp"
#include "features/admin/info/memory_report.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk::test {
namespace {

using ::testing::AllOf;
using ::testing::Not;

using InfoFigures = Conversation;

TEST_F(InfoFigures, CountersFollowTheTrafficUntilReset) {
  for (const char* line : {"SET k v", "GET k", "GET absent", "INCR k", "GET"}) run(line);

  EXPECT_THAT(
      run("INFO all"),
      AllOf(HasSubstr("keyspace_hits:1"), HasSubstr("keyspace_misses:1"),
            HasSubstr("total_commands_processed:4"), HasSubstr("errorstat_ERR:count=2"),
            HasSubstr("cmdstat_get:calls=2,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=0"),
            HasSubstr("cmdstat_incr:calls=1,usec=0,usec_per_call=0.00,rejected_calls=0,failed_calls=1")));

  EXPECT_EQ(run("CONFIG RESETSTAT"), "+OK");
  EXPECT_THAT(run("INFO all"),
              AllOf(HasSubstr("keyspace_hits:0"), Not(HasSubstr("errorstat_")), Not(HasSubstr("_get:"))));
}

TEST_F(InfoFigures, KeyspaceListsDatabasesInUse) {
  for (const char* line : {"SELECT 2", "SET a 1", "SET b 1 EX 100", "SET c 1 EX 100"}) run(line);
  advance(1000);
  EXPECT_THAT(run("INFO keyspace"),
              AllOf(HasSubstr("db2:keys=3,expires=2,avg_ttl=99000"), Not(HasSubstr("db0"))));
}

TEST_F(InfoFigures, KeySizesFollowExpiryAndEviction) {
  for (const char* line :
       {"SET a 12345 PX 10", "HSET h a 1 b 2", "HPEXPIRE h 10 FIELDS 1 a", "RPUSH l 1 2 3"})
    run(line);
  EXPECT_THAT(run("INFO"), AllOf(HasSubstr("db0_distrib_strings_sizes:4=1"), HasSubstr("hashes_items:2=1"),
                                 HasSubstr("subexpiry=1")));
  advance(200);
  EXPECT_THAT(run("INFO"),
              AllOf(Not(HasSubstr("strings_sizes")), HasSubstr("hashes_items:1=1"), HasSubstr("subexpiry=0"),
                    HasSubstr("expired_keys_active:1"), HasSubstr("expired_subkeys_active:1")));
  run("CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru");
  advance(1000);
  EXPECT_THAT(run("INFO stats"), HasSubstr("current_eviction_exceeded_time:1000"));
  run("CONFIG SET maxmemory 0");
  run("SADD s a");
  EXPECT_THAT(run("INFO keysizes"),
              AllOf(HasSubstr("sets_items:1=1"), Not(HasSubstr("hashes")), Not(HasSubstr("lists"))));
}

TEST_F(InfoFigures, WaitersAreCountedByKind) {
  run("XGROUP CREATE stream group $ MKSTREAM");
  connect().run("XREADGROUP GROUP group me BLOCK 0 STREAMS stream >");
  connect().run("BLPOP a b 5");
  EXPECT_THAT(run("INFO clients"),
              AllOf(HasSubstr("total_blocking_keys:3"), HasSubstr("total_blocking_keys_on_nokey:1"),
                    HasSubstr("clients_in_timeout_table:1")));
}

TEST_F(InfoFigures, RateIsThatOfTheLastMoments) {
  for (int i = 0; i < 300; ++i) {
    run("PING");
    advance(10);
  }
  EXPECT_THAT(run("INFO stats"), HasSubstr("instantaneous_ops_per_sec:100"));
  advance(2000);
  EXPECT_THAT(run("INFO stats"), HasSubstr("instantaneous_ops_per_sec:0"));
}

TEST_F(InfoFigures, MemoryUsageCoversTheValue) {
  run("SETRANGE k 99999 x");
  const int bytes = std::stoi(run("MEMORY USAGE k"));
  EXPECT_GT(bytes, 100'000);
  EXPECT_LT(bytes, 150'000);
  EXPECT_THAT(run("MEMORY STATS"), HasSubstr(R"("keys.count", 1,)"));
}

TEST_F(InfoFigures, FragmentationCountsThePagesOfTablesToo) {
  run("SET k v");
  const size_t held =
      memory::entries.held_bytes() + memory::segments.held_bytes() + memory::chunks.held_bytes();
  EXPECT_EQ(MemoryReport(engine).slab_slack, held - memory::slab_bytes());
  EXPECT_THAT(run("MEMORY MALLOC-STATS"),
              HasSubstr(fmt::format("Slab of tables: {} bytes", memory::segments.live_bytes())));
}

TEST_F(InfoFigures, TextFromOutsideStaysOnItsLine) {
  config->file = "a\r\nrole:forged";
  engine.stats.count_error({"B\r\n#:C went wrong"});
  EXPECT_THAT(run("INFO"),
              AllOf(HasSubstr("config_file:a  role:forged\r\n"), HasSubstr("errorstat_B____C:count=1\r\n")));
}

TEST(HumanBytes, PicksTheLargestUnitThatFits) {
  EXPECT_EQ(human_bytes(1023), "1023B");
  EXPECT_EQ(human_bytes(1536), "1.50K");
  EXPECT_EQ(human_bytes(size_t{3} << 30), "3.00G");
  EXPECT_EQ(human_bytes(SIZE_MAX), "16.00E");
}

}  // namespace
}  // namespace rk::test
