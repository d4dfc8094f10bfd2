#include "redkite/keyspace/edit.hpp"

#include <map>
#include <random>

#include <gmock/gmock.h>

#include "conversation/garbage.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/keyspace/snapshot_walk.hpp"
#include "types/string/string.hpp"

namespace rk {
namespace {

class WriteGate : public ::testing::Test {
 protected:
  using Content = std::map<std::pair<int, std::string>, std::string>;

  struct Saver final : SnapshotWalk::Sink {
    bool take(int db, const Entry& entry, UnixMs /*deadline*/) override {
      EXPECT_TRUE(saved.emplace(std::pair(db, entry.key()), entry.value()).second);
      return saved.size() % 50 != 0;
    }

    Content saved;
  };

  Edit<String> edit(std::string_view key, int db = 0) { return {keyspace.open(db, key), event::kSet}; }

  Content content() const {
    Content all;
    for (int db = 0; db < keyspace.database_count(); ++db) {
      keyspace.for_each(db, [&](const Entry& entry) { all[{db, std::string(entry.key())}] = entry.value(); });
    }
    return all;
  }

  void change_something() {
    const std::string key = std::to_string(random() % 6000);
    const int db = static_cast<int>(random() % 2);
    const uint64_t choice = random() % 10'000;
    if (choice == 0) return keyspace.flush(db);
    if (choice < 10) return keyspace.swap(0, 1);
    if (choice < 2500) return edit(key, db).erase();
    edit(key, db)->assign(std::string(random() % 300, static_cast<char>(choice)));
  }

  std::mt19937_64 random{1};
  Keyspace keyspace{2};
};

TEST_F(WriteGate, AnEditThatChangesNothingTellsNobody) {
  int told = 0;
  const decltype(keyspace.signals.changed)::Subscription listener(keyspace.signals.changed,
                                                                  [&](auto...) { ++told; });
  EXPECT_FALSE(edit("k").exists());
  EXPECT_EQ(told, 0);
  EXPECT_EQ(keyspace.key_count(0), 0U);

  edit("k")->assign("v");

  EXPECT_EQ(told, 1);
  EXPECT_EQ(keyspace.change_count(), 1U);
}

TEST_F(WriteGate, TwoEditsOfOneKeySeeEachOther) {
  auto first = edit("k");
  auto second = edit("k");
  first->assign("a");
  second->write_at(1, std::string(1000, 'b'));
  for (int i = 0; i < 5000; ++i) edit(std::to_string(i))->assign("grows the table");

  EXPECT_EQ(first->view(), "a" + std::string(1000, 'b'));
  second.erase();
  EXPECT_FALSE(first.exists());
}

TEST_F(WriteGate, AWalkSeesTheMomentAtWhichItBegan) {
  for (int round = 0; round < 8; ++round) {
    for (int i = 0; i < 8000; ++i) change_something();
    const Content expected = content();
    Saver saver;
    SnapshotWalk walk(keyspace, saver);
    const bool aborts = round % 2 == 0;
    for (int step = 0; !(aborts && step == 20) && !walk.done(); ++step) {
      walk.step();
      for (int i = 0; i < 60; ++i) change_something();
      if (round % 4 == 0 && step == 10) walk.abandon();
    }
    EXPECT_TRUE(aborts || saver.saved == expected);
  }
  test::collect_garbage();
}

TEST_F(WriteGate, CompactionMovesEntriesAndLosesNone) {
  for (int i = 0; i < 20'000; ++i)
    edit(std::to_string(i), i % 2)->assign(std::string(500, static_cast<char>(i)));
  for (int i = 0; i < 20'000; ++i) {
    if (i % 7 != 0) edit(std::to_string(i), i % 2).erase();
  }
  const Content before = content();
  ASSERT_TRUE(memory::entries.is_sparse());

  while (keyspace.compact_some()) {
  }

  EXPECT_FALSE(memory::entries.is_sparse());
  EXPECT_TRUE(content() == before);
}

}  // namespace
}  // namespace rk
