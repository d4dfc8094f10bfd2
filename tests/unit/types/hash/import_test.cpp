#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class HashImport : public Conversation {
 protected:
  HashImport() { run("HIMPORT PREPARE user name email age"); }
};

TEST_F(HashImport, PairsValuesWithFieldsAndReplicatesAsHset) {
  EXPECT_EQ(run("HIMPORT SET k user ann a@b 30"), "+OK");
  EXPECT_EQ(run("HGETALL k"), R"(["age", "30", "name", "ann", "email", "a@b"])");
  EXPECT_THAT(events(), ElementsAre("hset k"));
  EXPECT_THAT(replicated(), ElementsAre("HSET k age 30 name ann email a@b"));
}

TEST_F(HashImport, ReplacesAHashWithItsDeadlines) {
  run("HSETEX k EX 10 FIELDS 2 name old other " + std::string(9000, 'x'));
  run("EXPIRE k 20");
  replicated();
  run("HIMPORT SET k user ann a@b 30");
  EXPECT_THAT(replicated(), ElementsAre("MULTI", "DEL k", "HSET k age 30 name ann email a@b", "EXEC"));
  advance(30'000);
  EXPECT_EQ(run("HKEYS k"), R"(["age", "name", "email"])");
}

TEST_F(HashImport, TakesAHashOfAnySize) {
  std::vector<std::string> prepare = {"HIMPORT", "PREPARE", "wide"};
  std::vector<std::string> set = {"HIMPORT", "SET", "k", "wide"};
  for (int i = 0; i < 2000; ++i) {
    prepare.push_back("f" + std::to_string(i));
    set.push_back(std::to_string(i));
  }
  run_words(prepare);
  run_words(set);
  EXPECT_EQ(run("HLEN k"), "2000");
  EXPECT_EQ(run("HGET k f1234"), R"("1234")");
}

TEST_F(HashImport, AMistakeChangesNothing) {
  run("SET text v");
  EXPECT_THAT(run("HIMPORT SET text user ann a@b 30"), StartsWith("-WRONGTYPE"));
  EXPECT_EQ(run("HIMPORT SET k USER ann a@b 30"), "-ERR no such fieldset");
  EXPECT_EQ(run("HIMPORT SET k user ann"), "-ERR value count does not match fieldset field count");
  EXPECT_EQ(run("HIMPORT PREPARE user a b a"), "-ERR duplicate field name in fieldset");
  EXPECT_THAT(replicated(), ElementsAre("SET text v"));
  EXPECT_EQ(run("HIMPORT SET k user ann a@b 30"), "+OK");
}

TEST_F(HashImport, FieldsetsBelongToTheirConnectionUntilDiscardedOrReset) {
  EXPECT_EQ(connect().run("HIMPORT SET k user ann a@b 30"), "-ERR no such fieldset");
  run("HIMPORT PREPARE user id");
  EXPECT_EQ(run("HIMPORT SET k user 7"), "+OK");
  EXPECT_EQ(run("HIMPORT DISCARD user"), "1");
  EXPECT_EQ(run("HIMPORT DISCARD user"), "0");
  run("HIMPORT PREPARE a x");
  run("HIMPORT PREPARE b x");
  EXPECT_EQ(run("HIMPORT DISCARDALL"), "2");
  run("HIMPORT PREPARE a x");
  run("RESET");
  EXPECT_EQ(run("HIMPORT DISCARDALL"), "0");
  EXPECT_EQ(run("HGET k id"), R"("7")");
}

TEST_F(HashImport, FieldsetsHaveALimit) {
  const std::string field(600'000, 'f');
  run("CONFIG SET client-query-buffer-limit 1mb");
  EXPECT_EQ(run_words({"HIMPORT", "PREPARE", "first", field}), "+OK");
  EXPECT_EQ(run_words({"HIMPORT", "PREPARE", "first", field}), "+OK");
  EXPECT_THAT(run_words({"HIMPORT", "PREPARE", "second", field}), HasSubstr("client-query-buffer-limit"));
  run("HIMPORT DISCARD first");
  EXPECT_EQ(run_words({"HIMPORT", "PREPARE", "second", field}), "+OK");
}

}  // namespace
}  // namespace rk::test
