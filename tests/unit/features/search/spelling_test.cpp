#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class Spelling : public Conversation {};

TEST_F(Spelling, ChangesToDictionariesReplicateUnderTheNamesThatRedisUses) {
  run("FT.DICTADD d one two");
  run("FT.DICTADD d one");
  run("FT.DICTDEL d three");
  run("FT.DICTDEL d one");
  EXPECT_THAT(replicated(), ElementsAre("_FT.DICTADD d one two", "_FT.DICTDEL d one"));
  EXPECT_THAT(run("INFO persistence"), HasSubstr("rdb_changes_since_last_save:2"));
  EXPECT_THAT(run("_FT.DICTADD d three"), StartsWith("-ERR unknown command"));
}

TEST_F(Spelling, AnEmptiedDictionaryIsGone) {
  run("FT.CREATE i SCHEMA t TEXT");
  run("FT.DICTADD d hello");
  EXPECT_EQ(run("FT.SPELLCHECK i helo TERMS INCLUDE d"), R"([[+TERM, "helo", [["0", "hello"]]]])");
  run("FT.DICTDEL d hello");
  EXPECT_EQ(run("FT.SPELLCHECK i helo TERMS INCLUDE d"), "-Dict does not exist: d");
}

TEST_F(Spelling, CorrectionsFollowWritesAndExpiry) {
  run("FT.CREATE i SCHEMA t TEXT");
  run("HSET a t hello");
  run("HSET b t help");
  run("PEXPIRE a 10");
  advance(200);
  EXPECT_EQ(run("FT.SPELLCHECK i helo"), R"([[+TERM, "helo", [["1", "help"]]]])");
  run("HSET b t helo");
  EXPECT_EQ(run("FT.SPELLCHECK i helo"), "[]");
}

}  // namespace
}  // namespace rk::test
