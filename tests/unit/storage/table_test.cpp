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
  for (int i = 0; i < 60'000; ++i) i % 4 == 0 ? remove(random_key(50'000)) : add(random_key(50'000));
  ASSERT_EQ(table.size(), model.size());
  EXPECT_LT(table.overhead_bytes(), 14 * table.size());

  while (!model.empty()) remove(std::string(table.random()->key()));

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
    for (int i = 0; i < 400; ++i)
      growing ? add(std::to_string(passing++)) : remove(std::to_string(--passing));
  } while (cursor != 0);

  EXPECT_GT(step, 160);
  EXPECT_EQ(lasting, 3000U);
}

TEST_F(TableAndModel, TheSweepFindsExactlyWhatIsDue) {
  for (UnixMs now = 1000; now < 1400; now += 7) {
    for (int i = 0; i < 400; ++i)
      add(random_key(40'000), i % 3 == 0 ? kNever : now + static_cast<UnixMs>(random() % 300));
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
  }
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
