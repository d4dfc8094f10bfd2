// A keyspace with slots, against a map of what each slot should hold.

#include <map>
#include <random>
#include <set>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "conversation/garbage.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/keyspace/edit.hpp"

namespace rk {
namespace {

class SlottedKeyspace : public testing::Test {
 protected:
  using Keys = std::multiset<std::string>;

  SlottedKeyspace() {
    keyspace.divide_into_slots();
    keyspace.set_now(1000);
  }
  ~SlottedKeyspace() override { test::collect_garbage(); }

  static Entry* entry_for(std::string_view key, UnixMs deadline = kNever) {
    return Entry::make(key, 0, deadline);
  }

  void add(const std::string& key, UnixMs deadline = kNever) {
    OpenKey& open = keyspace.open(0, key);
    const bool is_new = open.entry() == nullptr;
    if (is_new) open.adopt(entry_for(key, deadline));
    open.close(event::kNone, is_new ? 1 : 0);
  }

  void erase(const std::string& key) { Edit<AnyValue>(keyspace.open(0, key), event::kDel).erase(); }

  Keys listed(HashSlot slot, size_t most = SIZE_MAX) const {
    Keys keys;
    keyspace.for_some_in_slot(slot, most, [&keys](const Entry& entry) { keys.emplace(entry.key()); });
    return keys;
  }

  void expect_slots_to_match_the_table() const {
    std::map<HashSlot, Keys> expected;
    keyspace.for_each(0,
                      [&](const Entry& entry) { expected[hash_slot_of(entry.key())].emplace(entry.key()); });
    size_t total = 0;
    for (int slot = 0; slot < kHashSlotCount; ++slot) total += keyspace.key_count_in_slot(slot);
    ASSERT_EQ(total, keyspace.key_count(0));
    for (const auto& [slot, keys] : expected) {
      ASSERT_EQ(keyspace.key_count_in_slot(slot), keys.size());
      ASSERT_EQ(listed(slot), keys);
    }
  }

  Keyspace keyspace{1};
};

TEST(HashSlot, IsTheOneThatRedisGives) {
  EXPECT_EQ(hash_slot_of(""), 0);
  EXPECT_EQ(hash_slot_of("foo"), 12182);
  EXPECT_EQ(hash_slot_of("123456789"), 0x31C3);
  EXPECT_EQ(hash_slot_of("somekey"), 11058);
  EXPECT_EQ(hash_slot_of("a{foo}{bar}"), hash_slot_of("foo"));
  EXPECT_EQ(hash_slot_of("}{{foo}}"), hash_slot_of("{foo"));
  EXPECT_NE(hash_slot_of("{}{foo}"), hash_slot_of("foo"));
}

TEST_F(SlottedKeyspace, FollowsWritesDeletesExpiryAndFlushes) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): tests are repeatable.
  const auto some_key = [&random] {
    const uint32_t number = random() % 3000;
    return number % 3 == 0 ? fmt::format("key{}", number) : fmt::format("{{{}}}{}", number % 5 / 3, number);
  };
  for (const uint32_t percent_added : {90, 50, 5, 70, 0, 80}) {
    for (int step = 0; step < 4000; ++step) {
      if (random() % 100 < percent_added) {
        add(some_key(), step % 4 == 0 ? keyspace.now() + 10 : kNever);
      } else {
        erase(some_key());
      }
    }
    expect_slots_to_match_the_table();
    keyspace.set_now(keyspace.now() + 100);
    while (keyspace.expire_some(keyspace.now())) {
    }
    expect_slots_to_match_the_table();
    if (percent_added == 50) keyspace.flush(kAllDatabases);
  }
}

TEST_F(SlottedKeyspace, AHugeTagCanBeDrainedAPageAtATimeAndGivesItsMemoryBack) {
  const HashSlot slot = hash_slot_of("tag");
  const size_t empty_bytes = keyspace.index_bytes(0);
  for (int number = 0; number < 20'000; ++number) add(fmt::format("{{tag}}{}", number));
  add("other");
  for (size_t left = 20'000; left > 0; left -= 100) {
    ASSERT_EQ(keyspace.key_count_in_slot(slot), left);
    const Keys page = listed(slot, 100);
    ASSERT_EQ(page.size(), 100);
    for (const std::string& key : page) erase(key);
  }
  expect_slots_to_match_the_table();
  EXPECT_EQ(keyspace.key_count(0), 1);
  EXPECT_LT(keyspace.index_bytes(0), empty_bytes + 2000);
}

TEST_F(SlottedKeyspace, KeysWithTheSameClueAreEachListedOnce) {
  std::unordered_map<uint32_t, std::string> by_clue;
  for (int number = 0; keyspace.key_count(0) == 0; ++number) {
    const std::string key = "{tag}" + std::to_string(number);
    const auto [first, is_new] = by_clue.try_emplace(hash_of(key) >> 32, key);
    if (is_new) continue;
    add(first->second);
    add(key);
  }
  expect_slots_to_match_the_table();
  erase(*listed(hash_slot_of("tag"), 1).begin());
  EXPECT_EQ(listed(hash_slot_of("tag")).size(), 1);
}

TEST_F(SlottedKeyspace, ALoadBringsItsSlots) {
  add("old");
  Keyspace loaded(1);
  loaded.divide_into_slots();
  ASSERT_TRUE(loaded.load(0, entry_for("new"), hash_of("new")));
  keyspace.replace_with(loaded);
  EXPECT_EQ(listed(hash_slot_of("new")), Keys{"new"});
  expect_slots_to_match_the_table();
}

}  // namespace
}  // namespace rk
