// What a feature that indexes values can learn from the keyspace.

#include <fmt/ranges.h>

#include "conversation/conversation.hpp"
#include "features/persistence/load/rdb_load.hpp"
#include "types/hash/hash.hpp"

namespace rk::test {
namespace {

using namespace std::literals;

std::string describe(const Entry* entry) {
  if (entry == nullptr) return "gone";
  if (entry->type() != Hash::kType) return "other";
  std::string fields;
  View<Hash>(entry)->for_each(
      [&](const Element& field) { fields += fmt::format("{}={};", field.name, field.value); });
  return fields;
}

class Commits : public Conversation {
 protected:
  Commits() { engine.keyspace.report_commits(Hash::kType); }

  std::vector<std::string> heard() { return std::exchange(heard_, {}); }

 private:
  std::vector<std::string> heard_;
  Subscription<&Keyspace::Signals::before_change> on_change_{
      engine.keyspace.signals.before_change, [this](int, const Entry& entry) {
        heard_.push_back(fmt::format("before {} {}", entry.key(), describe(&entry)));
      }};
  Subscription<&Keyspace::Signals::committed> on_commit_{
      engine.keyspace.signals.committed, [this](const Commit& commit) {
        heard_.push_back(fmt::format("after {} {} [{}]", commit.key, describe(commit.entry),
                                     fmt::join(commit.fields, " ")));
      }};
  Subscription<&Keyspace::Signals::loaded> on_load_{
      engine.keyspace.signals.loaded, [this](int db, const Entry& entry) {
        heard_.push_back(fmt::format("loaded {} {} {}", db, entry.key(), describe(&entry)));
      }};
};

TEST_F(Commits, GiveTheValueBeforeAndAfterAndTheFields) {
  run("HSET h a 1 b 2");
  EXPECT_THAT(heard(), ElementsAre("after h a=1;b=2; [a b]"));
  run("HSET h b 3 c 4");
  EXPECT_THAT(heard(), ElementsAre("before h a=1;b=2;", "after h a=1;b=3;c=4; [b c]"));
  run("HDEL h a b c");
  EXPECT_THAT(heard(), ElementsAre("before h a=1;b=3;c=4;", "after h gone [a b c]"));
}

TEST_F(Commits, LeaveOutOtherTypesAndEditsThatChangeNothing) {
  run("HSET h a 1");
  heard();
  run("HSETNX h a 2");
  run("HDEL h absent");
  run("SET s v");
  run("DEL s absent");
  EXPECT_THAT(heard(), IsEmpty());
}

TEST_F(Commits, IncludeEveryWayToLoseAValue) {
  for (const auto& [command, left] : {std::pair{"DEL h", "gone"},
                                      {"SET h v", "other"},
                                      {"MOVE h 1", "gone"},
                                      {"CONFIG SET maxmemory-policy allkeys-lru maxmemory 1", "gone"}}) {
    run("FLUSHALL");
    run("HSET h a 1");
    heard();
    run(command);
    advance(200);
    EXPECT_THAT(heard(), ::testing::IsSupersetOf({"before h a=1;"s, fmt::format("after h {} []", left)}))
        << command;
  }
}

TEST_F(Commits, IncludeExpiryOfFieldsAndOfKeys) {
  run("HSET h a 1 b 2");
  run("HPEXPIRE h 10 FIELDS 1 a");
  run("PEXPIRE h 500");
  heard();
  advance(200);
  EXPECT_THAT(heard(), ElementsAre("before h a=1;b=2;", "after h b=2; [a]"));
  advance(500);
  EXPECT_THAT(heard(), ElementsAre("before h b=2;", "after h gone []"));
}

TEST_F(Commits, IncludeQuietEdits) {
  engine.keyspace.report_commits(Type::kStream);
  run("XADD s 1-1 a 1");
  run("XGROUP CREATE s g 0");
  run("XREADGROUP GROUP g c STREAMS s >");
  heard();
  run("XACK s g 1-1");
  EXPECT_THAT(heard(), ElementsAre("before s other", "after s other []"));
}

TEST_F(Commits, ALoadTellsOfItsKeysOnceTheFileIsPutToUse) {
  RdbLoad load(engine, RdbUse::kReplica);
  load.feed("REDIS0009\xFE\2\4\1h\1\1a\1x\0\1s\1v\xFF\0\0\0\0\0\0\0\0"sv);
  load.end_input();
  EXPECT_THAT(heard(), IsEmpty());
  load.install();
  EXPECT_THAT(heard(), ElementsAre("loaded 2 h a=x;"));
}

}  // namespace
}  // namespace rk::test
