#include "redkite/keyspace/key_families.hpp"

#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace rk {
namespace {

class KeyFamiliesTest : public ::testing::Test {
 protected:
  // In the pattern, {0} is a number, {1} an ID in hex and {2} a word that never comes again.
  std::string some_key(std::string_view pattern) {
    std::string word(8, ' ');
    for (char& letter : word) letter = static_cast<char>('a' + random() % 26);
    return fmt::format(fmt::runtime(pattern), random() % 100'000, fmt::format("{:x}", random()), word);
  }
  std::string family_of(std::string_view pattern) {
    for (int i = 0; i < 200; ++i) families.learn(some_key(pattern), 1);
    return std::string(families.name(families.find(some_key(pattern))));
  }

  std::mt19937_64 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp): tests are seeded.
  KeyFamilies families{1};
};

TEST_F(KeyFamiliesTest, NamesKeepWhatRecursAndLeaveOutWhatVaries) {
  EXPECT_EQ(family_of("shop:item:{0}"), "shop:item:*");
  EXPECT_EQ(family_of("shop:cart:{2}"), "shop:cart:*");
  EXPECT_EQ(family_of("users::{1}"), "users::*");
  EXPECT_EQ(family_of("price/{0}/eur"), "price/*/eur");
  EXPECT_EQ(family_of("pkg:lib{2}-dev"), "pkg:*");
  EXPECT_EQ(family_of("user:{2}:profile"), "user:*:profile");
  EXPECT_EQ(family_of(":1:views.{2}"), "*");
  EXPECT_EQ(family_of("session_{1}"), "session_*");
  EXPECT_EQ(family_of("oauth2:{0}"), "oauth2:*");
  EXPECT_EQ(family_of("{0}:inbox"), "*:inbox");
  EXPECT_EQ(family_of("{1}"), "*");
  EXPECT_EQ(family_of(""), "*");
}

TEST_F(KeyFamiliesTest, TheStartOfALongKeysPartIsNoName) {
  EXPECT_EQ(family_of("page:" + std::string(115, '9') + ":translation{0}"), "page:*");
}

TEST_F(KeyFamiliesTest, OneBusyKeyIsNoFamily) { EXPECT_EQ(family_of("settings:global"), "*"); }

TEST_F(KeyFamiliesTest, NorAreAFewKeysThatTakeTurns) {
  for (int i = 0; i < 1000; ++i) families.learn(fmt::format("ann:{}", i % 3), 1);
  EXPECT_EQ(families.size(), 1);
}

TEST_F(KeyFamiliesTest, ASharedLaterPartDoesNotMergeFamilies) {
  for (int i = 0; i < 200; ++i) families.learn(some_key(i % 2 == 0 ? "shop:item:{0}" : "blog:item:{0}"), 1);
  EXPECT_NE(families.find("shop:item:1"), families.find("blog:item:1"));
}

TEST_F(KeyFamiliesTest, SeparatorsTellFamiliesApart) {
  EXPECT_EQ(family_of("user:{0}"), "user:*");
  EXPECT_EQ(family_of("user/{0}"), "user/*");
  EXPECT_EQ(family_of("user::{0}"), "user::*");
}

TEST_F(KeyFamiliesTest, AKeyThatIsSingledOutFoundsWhatItsNameImplies) {
  EXPECT_EQ(families.name(families.single_out("lock:order:7")), "lock:order:*");
  EXPECT_EQ(families.name(families.single_out("feed:ann:items")), "feed:*");
  EXPECT_EQ(families.name(families.single_out("leaderboard")), "leaderboard");
  EXPECT_EQ(families.name(families.single_out("42")), "*");
}

TEST_F(KeyFamiliesTest, AFamilyNeedsItsWeight) {
  families = KeyFamilies(300);
  EXPECT_EQ(family_of("page:{0}"), "*");
  EXPECT_EQ(family_of("page:{0}"), "page:*");
}

TEST_F(KeyFamiliesTest, ARealFamilyIsFoundAmongEndlessPrefixes) {
  for (int i = 0; i < 100'000; ++i) families.learn(some_key(i % 20 == 0 ? "real:{0}" : "{2}:{0}"), 1);
  EXPECT_EQ(families.size(), 2);
  EXPECT_EQ(families.name(families.find("real:1")), "real:*");
}

TEST_F(KeyFamiliesTest, TheirNumberIsBoundedAndForgettingMakesRoom) {
  for (int i = 0; i < 100; ++i) family_of(some_key("{2}:{2}:{2}:{{0}}"));
  EXPECT_EQ(families.size(), KeyFamilies::kMostFamilies);
  EXPECT_EQ(family_of("late:{0}"), "*");

  EXPECT_FALSE(families.forget(KeyFamilies::kAllOtherKeys));
  EXPECT_FALSE(families.forget(1));  // It has one below it.
  for (const KeyFamilies::Id id : {3, 2, 1}) EXPECT_TRUE(families.forget(id));
  EXPECT_EQ(family_of("late:{0}"), "late:*");
}

}  // namespace
}  // namespace rk
