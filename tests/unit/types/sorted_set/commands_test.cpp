#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

// Runs with `z` packed, and again with it large. Its lowest members are a, b and c.
class SortedSetCommands : public Conversation, public ::testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    run("ZADD z 1 a 2 b 3 c");
    for (int i = 0; i < GetParam(); ++i) run("ZADD z 10 m" + std::to_string(i));
    events();
    replicated();
  }
};

INSTANTIATE_TEST_SUITE_P(BothForms, SortedSetCommands, ::testing::Values(5, 200));

TEST_P(SortedSetCommands, AWriteThatChangesNothingHasNoEffects) {
  EXPECT_EQ(run("ZADD z CH 1 a"), "0");
  EXPECT_EQ(run("ZADD z GT INCR -1 a"), "nil");
  EXPECT_EQ(run("ZREM z nobody"), "0");
  EXPECT_EQ(run("ZREMRANGEBYSCORE z 4 5"), "0");
  EXPECT_EQ(run("ZPOPMIN z 0"), "[]");
  EXPECT_EQ(run("ZINTERSTORE to 2 z absent"), "0");
  EXPECT_THAT(run("ZADD z 5 a x b"), StartsWith("-ERR value is not a valid float"));

  EXPECT_THAT(events(), IsEmpty());
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_P(SortedSetCommands, PopsFromSeveralKeysReplicateAsPlainPops) {
  EXPECT_EQ(run("BZPOPMIN absent z 0"), R"(["z", "a", "1"])");
  EXPECT_EQ(run("ZMPOP 2 absent z MIN COUNT 2"), R"(["z", [["b", "2"], ["c", "3"]]])");
  run("BZMPOP 0 1 z MAX COUNT 999");

  EXPECT_THAT(events(), ElementsAre("zpopmin z", "zpopmin z", "zpopmax z", "del z"));
  EXPECT_THAT(replicated(),
              ElementsAre("ZPOPMIN z", "ZPOPMIN z 2", "ZPOPMAX z " + std::to_string(GetParam())));
}

TEST_P(SortedSetCommands, WaitersAreServedInTurnAndOnlyIfStillThere) {
  Client& gone = connect();
  Client& first = connect();
  Client& second = connect();
  Client& third = connect();
  for (Client* client : {&gone, &first, &second, &third}) EXPECT_EQ(client->run("BZPOPMAX jobs 1"), kBlocked);
  gone.disconnect();

  EXPECT_EQ(run("ZRANGESTORE jobs z 0 1"), "2");

  EXPECT_EQ(first.next_reply(), R"(["jobs", "b", "2"])");
  EXPECT_EQ(second.next_reply(), R"(["jobs", "a", "1"])");
  EXPECT_EQ(third.next_reply(), kBlocked);
  EXPECT_THAT(replicated(), ElementsAre("ZRANGESTORE jobs z 0 1", "ZPOPMAX jobs", "ZPOPMAX jobs"));
  advance(1001);
  EXPECT_EQ(third.next_reply(), "nil");
}

TEST_P(SortedSetCommands, EveryRemovedMemberCountsTowardSaving) {
  const uint64_t before = engine.keyspace.change_count();
  run("ZADD z 0 a 4 d");
  run("ZREMRANGEBYRANK z 0 2");
  run("ZPOPMAX z 2");

  EXPECT_EQ(engine.keyspace.change_count() - before, 2 + 3 + 2);
}

TEST_P(SortedSetCommands, RandomMembersAreDistinctUnlessTheCountIsNegative) {
  for (const size_t count : {2, 7}) {
    const std::string reply = run("ZRANDMEMBER z " + std::to_string(count));
    std::istringstream words(reply.substr(1, reply.size() - 2) + ",");
    EXPECT_EQ(std::set<std::string>(std::istream_iterator<std::string>(words), {}).size(), count);
  }
  EXPECT_EQ(std::ranges::count(run("ZRANDMEMBER z -500"), ','), 499);
}

TEST_P(SortedSetCommands, AnAbsurdCountIsRefused) {
  EXPECT_THAT(run("ZRANDMEMBER z -9223372036854775807"), StartsWith("-ERR"));
  EXPECT_THAT(run("ZRANDMEMBER z -4000000000 WITHSCORES"), StartsWith("-ERR"));
}

}  // namespace
}  // namespace rk::test
