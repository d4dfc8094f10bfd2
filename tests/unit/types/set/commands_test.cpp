#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

// The parameter starts each member's name, and so decides the encoding.
class SetCommands : public Conversation, public ::testing::WithParamInterface<std::string> {
 protected:
  void fill(const std::string& key, int count) {
    std::vector<std::string> words = {"SADD", key};
    for (int i = 0; i < count; ++i) words.push_back(GetParam() + std::to_string(i));
    run_words(words);
    events();
    replicated();
  }
};
INSTANTIATE_TEST_SUITE_P(Encodings, SetCommands,
                         ::testing::Values("", "m", std::string(65, 'm'), std::string(9000, 'm')));

TEST_P(SetCommands, SpopReplicatesAsWhatItRemoved) {
  fill("s", 3);

  const std::string quoted = run("SPOP s");
  EXPECT_THAT(replicated(), ElementsAre("SREM s " + quoted.substr(1, quoted.size() - 2)));
  run("SPOP s 0");
  run("SPOP s 2");

  EXPECT_THAT(replicated(), ElementsAre("DEL s"));
  EXPECT_THAT(events(), ElementsAre("spop s", "spop s", "del s"));
}

TEST_P(SetCommands, ReplayingALargeSpopLeavesTheSameMembers) {
  fill("s", 3000);
  run("COPY s before");
  replicated();
  run("SPOP s 2500");
  const std::vector<std::string> commands = replicated();
  run("RENAME s after");
  run("RENAME before s");

  for (const std::string& command : commands) run(command);

  EXPECT_EQ(run("SCARD s"), "500");
  EXPECT_EQ(run("SINTERCARD 2 s after"), "500");
}

TEST_P(SetCommands, ARefusedWriteHasNoEffects) {
  fill("s", 1);
  const std::string member = GetParam() + "0";

  EXPECT_EQ(run("SADD s " + member), "0");
  EXPECT_EQ(run("SREM s missing"), "0");
  EXPECT_EQ(run("SMOVE s s " + member), "1");
  EXPECT_EQ(run("SMOVE s other missing"), "0");
  EXPECT_EQ(run("SDIFFSTORE other s s"), "0");

  EXPECT_THAT(events(), IsEmpty());
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_P(SetCommands, AUnionLeavesNoGarbage) {
  fill("s", 1000);
  const uint64_t discarded = garbage::pending_objects() + garbage::collected_objects();

  run("SUNION s s");

  EXPECT_EQ(garbage::pending_objects() + garbage::collected_objects(), discarded);
}

TEST_P(SetCommands, AnAbsurdSampleIsRefused) {
  fill("s", 1);

  EXPECT_THAT(run("SRANDMEMBER s -9223372036854775807"), StartsWith("-ERR value is out of range"));
  EXPECT_THAT(run("SRANDMEMBER s -1000000000"), StartsWith("-ERR value is out of range"));
}

TEST_P(SetCommands, CountsAgreeWithTheStoredUnionAndDifference) {
  fill("large", 300);
  fill("small", 40);
  fill("tiny", 5);
  run("SADD small s1 s2 both");
  run("SADD tiny t1 both");
  for (const std::string keys : {"1 large", "1 absent", "2 large small", "2 small large", "2 small small",
                                 "2 absent tiny", "3 large small tiny", "4 tiny absent large small"}) {
    for (const std::string operation : {"SUNION", "SDIFF"}) {
      const int size = std::stoi(run(operation + "STORE result" + keys.substr(1)));
      const std::string count = (operation + "CARD ").append(keys);
      EXPECT_EQ(run(count), std::to_string(size)) << count;
      for (const int limit : {1, 100, 302, 1000})
        EXPECT_EQ(run(count + " LIMIT " + std::to_string(limit)), std::to_string(std::min(size, limit)))
            << count;
    }
  }
  EXPECT_EQ(run("SUNIONCARD 3 large small tiny APPROX LIMIT 0"), "304");
}

TEST_P(SetCommands, CountsRefuseBadArguments) {
  fill("s", 3);
  run("SET text v");
  EXPECT_THAT(run("SUNIONCARD 2 s text LIMIT 1"), StartsWith("-WRONGTYPE"));
  EXPECT_THAT(run("SDIFFCARD 2 absent text"), StartsWith("-WRONGTYPE"));
  EXPECT_EQ(run("SDIFFCARD 1 s APPROX"), "-ERR syntax error");
  EXPECT_EQ(run("SUNIONCARD 1 s LIMIT -1"), "-ERR LIMIT can't be negative");
  EXPECT_THAT(run("SUNIONCARD 2 s"), StartsWith("-ERR Number of keys"));
}

}  // namespace
}  // namespace rk::test
