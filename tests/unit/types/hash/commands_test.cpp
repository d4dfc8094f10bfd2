#include "conversation/conversation.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::test {
namespace {

// The parameter is the value of a filler field, which decides the encoding.
class HashCommands : public Conversation, public ::testing::WithParamInterface<std::string> {
 protected:
  HashCommands() {
    run("HSET h a 1 b 2 filler " + GetParam());
    forget_effects();
  }

  void forget_effects() {
    events();
    replicated();
  }
};
INSTANTIATE_TEST_SUITE_P(Encodings, HashCommands,
                         ::testing::Values("short", std::string(65, 'x'), std::string(9000, 'x')));

TEST_P(HashCommands, DeadlinesReplicateAsMomentsForTheFieldsThatChanged) {
  EXPECT_EQ(run("HEXPIRE h 10 FIELDS 2 a missing"), "[1, -2]");
  EXPECT_EQ(run("HPEXPIRE h 5 NX FIELDS 2 a b"), "[0, 1]");
  EXPECT_EQ(run("HGETEX h PERSIST FIELDS 2 a missing"), "[\"1\", nil]");
  EXPECT_EQ(run("HEXPIREAT h 1 FIELDS 2 a b"), "[2, 2]");

  EXPECT_THAT(events(), ElementsAre("hexpire h", "hexpire h", "hpersist h", "hdel h"));
  EXPECT_THAT(replicated(),
              ElementsAre("HPEXPIREAT h 1800000010000 FIELDS 1 a", "HPEXPIREAT h 1800000000005 FIELDS 1 b",
                          "HPERSIST h FIELDS 1 a", "HDEL h a b"));
}

TEST_P(HashCommands, HsetexReplicatesItsOutcome) {
  run("HSETEX h FXX EX 1 FIELDS 1 a x");
  run("HSETEX h FIELDS 1 a y KEEPTTL");
  run("HSETEX h FNX FIELDS 1 c z");
  run("HSETEX h PXAT 1 FIELDS 2 b 0 b 0");
  run("HGETDEL h FIELDS 2 b c");

  EXPECT_THAT(replicated(),
              ElementsAre("HSETEX h PXAT 1800000001000 FIELDS 1 a x", "HSETEX h KEEPTTL FIELDS 1 a y",
                          "HSET h c z", "HDEL h b", "HDEL h c"));
}

TEST_P(HashCommands, HincrbyfloatReplicatesItsResultAndKeepsADeadline) {
  run("HEXPIRE h 10 FIELDS 1 b");
  forget_effects();

  run("HINCRBYFLOAT h a 0.5");
  run("HINCRBYFLOAT h b 0.5");

  EXPECT_THAT(replicated(), ElementsAre("HSET h a 1.5", "HSETEX h KEEPTTL FIELDS 1 b 2.5"));
  EXPECT_EQ(run("HPTTL h FIELDS 2 a b"), "[-1, 10000]");
}

TEST_P(HashCommands, ARefusedWriteHasNoEffects) {
  EXPECT_EQ(run("HSETNX h a 9"), "0");
  EXPECT_EQ(run("HDEL h missing"), "0");
  EXPECT_EQ(run("HSETEX h FNX FIELDS 2 c 3 a 9"), "0");
  EXPECT_EQ(run("HEXPIRE h 1 XX FIELDS 1 a"), "[0]");
  EXPECT_EQ(run("HPERSIST h FIELDS 1 a"), "[-1]");
  EXPECT_EQ(run("HINCRBY h filler 1"), "-ERR hash value is not an integer");

  EXPECT_THAT(events(), IsEmpty());
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_P(HashCommands, FieldsThatNobodyReadsExpireOnTime) {
  run("HDEL h filler");
  run("HPEXPIRE h 30 FIELDS 1 a");
  run("HPEXPIRE h 60 FIELDS 1 b");
  run("RENAME h renamed");
  forget_effects();

  advance(30);
  EXPECT_THAT(events(), IsEmpty());
  advance(1);
  EXPECT_THAT(events(), ElementsAre("hexpired renamed"));
  advance(30);
  EXPECT_THAT(events(), ElementsAre("hexpired renamed", "del renamed"));
  EXPECT_THAT(replicated(), ElementsAre("HDEL renamed a", "HDEL renamed b"));
}

TEST_P(HashCommands, ExpiryReplicatesAheadOfTheCommandThatFoundIt) {
  run("HPEXPIRE h 10 FIELDS 1 a");
  forget_effects();
  clock.elapsed_ns += 11'000'000;

  EXPECT_EQ(run("HINCRBY h a 7"), "7");

  EXPECT_THAT(replicated(), ElementsAre("MULTI", "HDEL h a", "HINCRBY h a 7", "EXEC"));
  EXPECT_EQ(run("HTTL h FIELDS 1 a"), "[-1]");
}

TEST_P(HashCommands, DueFieldsAreHiddenWhereTheyMayNotBeRemoved) {
  run("HDEL h filler");
  run("HPEXPIRE h 10 FIELDS 1 a");
  forget_effects();
  engine.upkeep().suspend();
  advance(11);

  EXPECT_EQ(run("HMGET h a b"), "[nil, \"2\"]");
  EXPECT_EQ(run("HGETALL h"), "[\"b\", \"2\"]");
  EXPECT_EQ(run("HSCAN h 0 NOVALUES"), "[\"0\", [\"b\"]]");
  EXPECT_EQ(run("HTTL h FIELDS 1 a"), "[-2]");
  EXPECT_THAT(replicated(), IsEmpty());
}

TEST_P(HashCommands, ACommandSeesWhatIsLeftOfAHashThatJustShrank) {
  run("HSET h long " + std::string(60, 'x'));
  run("HPEXPIRE h 5 FIELDS 2 long a");
  run("HPEXPIRE h 5000 FIELDS 1 b");
  run("RENAME h renamed");
  clock.elapsed_ns += 6'000'000;

  EXPECT_EQ(run("RANDOMKEY"), "\"renamed\"");
  EXPECT_EQ(run("HPTTL renamed FIELDS 3 long a b"), "[-2, -2, 4994]");
}

TEST_P(HashCommands, AnAbsurdSampleIsRefused) {
  EXPECT_THAT(run("HRANDFIELD h -4000000000000000000 WITHVALUES"), StartsWith("-ERR value is out of range"));

  run_words({"HSET", "big", "field", std::string(1 << 20, 'x')});
  EXPECT_THAT(run("HRANDFIELD big -100000 WITHVALUES"), StartsWith("-ERR value is out of range"));
  EXPECT_EQ(run("HRANDFIELD big -2"), "[\"field\", \"field\"]");
}

// A hash of many fields that have just fallen due, with a sweep that has not begun.
class DueBacklog : public Conversation {
 protected:
  static constexpr int kDue = 5000;

  DueBacklog() {
    std::vector<std::string> words = {"HSETEX", "h", "PX", "10", "FIELDS", std::to_string(kDue)};
    for (int i = 0; i < kDue; ++i) words.insert(words.end(), {fmt::format("f{}", i), "5"});
    run_words(words);
    run("HSETEX h PX 500 FIELDS 2 a 1 b 2");
    engine.upkeep().sweeps = false;
    advance(20);
    events();
    replicated();
  }

  uint64_t removed() const { return engine.keyspace.stats.expired_fields; }
};

TEST_F(DueBacklog, ReadsSeeNoDueFieldAndRemoveNone) {
  using ::testing::AnyOf;
  EXPECT_EQ(run("HMGET h a f1"), R"(["1", nil])");
  EXPECT_EQ(run("HLEN h"), "2");
  EXPECT_THAT(run("HKEYS h"), AnyOf(R"(["a", "b"])", R"(["b", "a"])"));
  EXPECT_THAT(run("HRANDFIELD h 9"), AnyOf(R"(["a", "b"])", R"(["b", "a"])"));
  EXPECT_THAT(run("HRANDFIELD h"), AnyOf(R"("a")", R"("b")"));
  EXPECT_THAT(run("HRANDFIELD h -50"), ::testing::Not(HasSubstr("f")));
  run("RPUSH list h");
  EXPECT_EQ(run("SORT list BY nosort GET *->f1 GET *->a"), R"([nil, "1"])");
  EXPECT_EQ(removed(), 0);
}

TEST_F(DueBacklog, SamplesAmongManyLastingFieldsAreNotDue) {
  for (int i = 0; i < 1000; ++i) run(fmt::format("HSET h x{} 1", i));

  EXPECT_EQ(run("HLEN h"), "1002");
  EXPECT_THAT(run("HRANDFIELD h 15"), ::testing::Not(HasSubstr("f")));
}

TEST_F(DueBacklog, WritesRemoveJustTheFieldsThatTheyName) {
  EXPECT_EQ(run("HINCRBY h f1 1"), "1");
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "HDEL h f1", "HINCRBY h f1 1", "EXEC"));
  EXPECT_THAT(events(), ElementsAre("hexpired h", "hincrby h"));
  EXPECT_EQ(run("HSET h f2 new f2 newer"), "1");
  EXPECT_EQ(run("HDEL h f3"), "0");
  EXPECT_EQ(run("HLEN h"), "4");
  EXPECT_EQ(removed(), 3);
}

TEST_F(DueBacklog, AHashWithNothingButDueFieldsIsGone) {
  EXPECT_EQ(run("HDEL h a b"), "2");
  events();
  replicated();

  EXPECT_EQ(run("EXISTS h"), "0");

  EXPECT_THAT(events(), ElementsAre("hexpired h", "del h"));
  EXPECT_THAT(replicated(), ElementsAre("DEL h"));
  EXPECT_EQ(removed(), kDue);
}

TEST_F(DueBacklog, TheSweepRemovesThemInShortSteps) {
  for (uint64_t before = 0; engine.keyspace.expire_some(engine.now()); before = removed())
    ASSERT_LE(removed() - before, 256);

  EXPECT_EQ(removed(), kDue);
}

}  // namespace
}  // namespace rk::test
