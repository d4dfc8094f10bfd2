#include "redkite/storage/table.hpp"

#include <map>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "redkite/base/hash.hpp"

namespace rk {
namespace {

class TableAndModel : public ::testing::Test {
 protected:
  void add(const std::string& key, UnixMs deadline = kNever) {
    if (model.emplace(key, deadline).second) table.insert(Member::make(key, 0, deadline), hash_of(key));
  }

  void remove(const std::string& key) {
    Member* member = table.find(key, hash_of(key));
    ASSERT_EQ(member != nullptr, model.erase(key) == 1);
    if (member == nullptr) return;
    table.unlink(member, hash_of(key));
    Member::destroy(member);
  }

  std::string random_key(size_t range) { return std::to_string(random() % range); }

  std::mt19937_64 random{1};
  Table<Member> table;
  std::map<std::string, UnixMs> model;
};

TEST_F(TableAndModel, GrowsAndShrinksBackToNothing) {
  for (int i = 0; i < 15'000; ++i) {
    remove(random_key(50'000));
    for (int added = 0; added < 3; ++added) add(random_key(50'000));
    if (i % 2000 == 0) table.check_invariants();
  }
  ASSERT_EQ(table.size(), model.size());
  EXPECT_LT(table.overhead_bytes(), 14 * table.size());

  while (!model.empty()) {
    remove(std::string(table.random()->key()));
    if (model.size() % 4000 == 0) table.check_invariants();
  }

  EXPECT_EQ(table.size(), 0U);
  EXPECT_LT(table.overhead_bytes(), 1024U);
}

TEST_F(TableAndModel, AScanSeesEachLastingKeyOnceThroughGrowthAndShrinking) {
  for (int i = 0; i < 3000; ++i) add("lasting" + std::to_string(i));
  std::set<std::string> seen;
  size_t lasting = 0;
  int step = 0;
  int passing = 0;
  Cursor cursor = 0;
  do {
    cursor = table.scan(cursor, 1 + random() % 60, [&](const Member& member) {
      EXPECT_TRUE(seen.emplace(member.key()).second);
      lasting += member.key().starts_with("lasting");
    });
    const bool growing = step++ / 40 % 2 == 0;
    for (int i = 0; i < 400 && growing; ++i) add(std::to_string(passing++));
    for (int i = 0; i < 400 && !growing; ++i) remove(std::to_string(--passing));
  } while (cursor != 0);

  EXPECT_GT(step, 160);
  EXPECT_EQ(lasting, 3000U);
}

TEST_F(TableAndModel, TheSweepFindsExactlyWhatIsDue) {
  for (UnixMs now = 1000; now < 1400; now += 7) {
    for (int i = 0; i < 400; ++i)
      add(random_key(40'000), i % 3 == 0 ? kNever : now + static_cast<UnixMs>(random() % 300));
    const size_t due_count =
        std::ranges::count_if(model, [now](const auto& kept) { return kept.second < now; });
    size_t undue_count = 0;
    table.visit_undue(now,
                      [&](const Member& member) { return ++undue_count > 0 && member.deadline() >= now; });
    ASSERT_EQ(table.count_due(now), due_count);
    ASSERT_EQ(undue_count, model.size() - due_count);
    while (table.earliest() < now) {
      std::vector<Member*> due;
      table.collect_due(now, due);
      for (const Member* member : due) {
        ASSERT_LT(member->deadline(), now);
        remove(std::string(member->key()));
      }
    }
    size_t timed = 0;
    for (const auto& [key, deadline] : model) {
      ASSERT_GE(deadline, now);
      timed += deadline != kNever;
    }
    ASSERT_EQ(table.timed_count(), timed);
    table.check_invariants();
  }
}

TEST_F(TableAndModel, OneStepOfTheSweepFindsADueKeyAmongManySegments) {
  for (int i = 0; i < 100'000; ++i) add(std::to_string(i));
  for (UnixMs deadline = 1000; deadline < 1400; deadline += 8)
    add("due" + std::to_string(deadline), deadline);

  for (UnixMs deadline = 1000; deadline < 1400; deadline += 8) {
    std::vector<Member*> due;
    table.collect_due(deadline + 1, due);
    ASSERT_EQ(due.size(), 1U);
    ASSERT_GT(table.earliest(), deadline);
    remove(std::string(due[0]->key()));
  }
  EXPECT_EQ(table.earliest(), kNever);
}

TEST_F(TableAndModel, StepsAreShortWhenEverythingFallsDueOrIsFreed) {
  for (int i = 0; i < 20'000; ++i) add(std::to_string(i), 1000);
  std::vector<Member*> due;
  table.collect_due(2000, due);
  EXPECT_GT(due.size(), 0U);
  EXPECT_LE(due.size(), Table<Member>::kMostDuePerStep);

  size_t steps = 1;
  while (!table.release_some()) ++steps;
  EXPECT_GT(steps, 20'000U / 256);
}

using TableDeathTest = TableAndModel;

TEST_F(TableDeathTest, BrokenPreconditionsEndTheProcess) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(table.random(), ::testing::KilledBySignal(SIGABRT), "");
  add("key");
  EXPECT_EXIT(table.unlink(nullptr, hash_of("other")), ::testing::KilledBySignal(SIGABRT), "");
}

TEST_F(TableAndModel, SamplingFindsTheOneTimedKey) {
  for (int i = 0; i < 20'000; ++i) add(std::to_string(i));
  std::array<Member*, 5> sample{};
  EXPECT_EQ(table.sample_evictable(sample, true), 0U);

  add("timed", 5);

  ASSERT_EQ(table.sample_evictable(sample, true), 1U);
  EXPECT_EQ(sample[0]->key(), "timed");
}

}  // namespace
}  // namespace rk
