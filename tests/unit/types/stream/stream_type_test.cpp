// What streams put into files, and the freeing of their lapsed IDMP records.

#include "conversation/conversation.hpp"
#include "redkite/rdb/packed.hpp"
#include "types/stream/stream.hpp"

namespace rk::test {
namespace {

class StreamUpkeep : public Conversation {
 protected:
  std::string dump(const std::string& key) {
    const std::string reply = run("DUMP " + key);
    return reply.substr(1, reply.size() - 2);
  }
  int version_of(const std::string& key) {
    const std::string payload = dump(key);
    return payload[payload.size() - 10];
  }
  size_t producers_of(std::string_view key, int db = 0) const {
    return View<Stream>(engine.keyspace.find_stored(db, key))->content().idempotency.producers().size();
  }
};

TEST_F(StreamUpkeep, TextsThatOlderServersMisreadRaiseTheVersion) {
  for (const size_t awkward : {16'378, 2'097'146}) {
    run("FLUSHALL");
    run_words({"XADD", "near", "1-1", std::string(awkward - 1, 'x'), std::string(awkward + 1, 'x')});
    run_words({"XADD", "name", "1-1", std::string(awkward, 'x'), "v"});
    run_words({"XADD", "value", "1-1", "f", std::string(awkward, 'x')});
    run_words({"RESTORE", "restored", "0", dump("value")});
    EXPECT_EQ(version_of("near"), 9);
    for (const char* key : {"name", "value", "restored"}) EXPECT_EQ(version_of(key), 14) << key;

    run("XADD value MAXLEN 1 2-1 f v");
    EXPECT_EQ(version_of("value"), 10);
  }
  static_assert(rdb::is_misread_before_version_14(268'435'450));
}

TEST_F(StreamUpkeep, LapsedRecordsAreFreedWhereverTheStreamHasGone) {
  run("XADD s IDMP early m * a 1");
  advance(50'000);
  run("XADD s IDMP late m * a 1");
  run("COPY s copy");
  run_words({"RESTORE", "restored", "0", dump("s")});
  run("RENAME s renamed");
  run("SWAPDB 0 1");
  replicated();
  events();

  for (const size_t left : {1, 0}) {
    advance(52'000);
    for (const char* key : {"copy", "restored", "renamed"}) EXPECT_EQ(producers_of(key, 1), left) << key;
  }
  EXPECT_THAT(replicated(), IsEmpty());
  EXPECT_THAT(events(), IsEmpty());
}

TEST_F(StreamUpkeep, ALoggedDuplicateReplaysAfterItsRecordHasGone) {
  Client& log = connect();
  log.session().replays = true;
  log.run("XADD s 5-0 a 1");
  log.run("XIDMPRECORD s p m 5-0");
  advance(2000);
  ASSERT_EQ(producers_of("s"), 0U);

  log.run("XADD s IDMP p m 5-0 a 1");
  EXPECT_EQ(log.session().last_replay_error, "");
  EXPECT_EQ(run("XLEN s"), "1");
  EXPECT_THAT(run("XINFO STREAM s"), HasSubstr(R"("iids-duplicates", 1)"));
}

}  // namespace
}  // namespace rk::test
