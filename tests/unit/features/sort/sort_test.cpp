#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

using SortCommand = Conversation;

TEST_F(SortCommand, PatternsNeedAccessToEveryKey) {
  run("RPUSH l 2 1");
  const Subscription<&Hooks::authorize_all_keys> refuse(engine.hooks.authorize_all_keys,
                                                        [](Call&) { return fail("NOPERM not all keys"); });

  EXPECT_EQ(run("SORT l BY weight:*"), "-ERR BY option of SORT denied due to insufficient ACL permissions.");
  EXPECT_EQ(run("SORT_RO l GET name:*"),
            "-ERR GET option of SORT denied due to insufficient ACL permissions.");
  EXPECT_EQ(run("SORT l BY nosort"), R"(["2", "1"])");
}

TEST_F(SortCommand, OnlyTheLastStoreNamesAKey) {
  EXPECT_EQ(run("COMMAND GETKEYS SORT l BY store GET store STORE a LIMIT 0 1 STORE b"), R"(["l", "b"])");
}

TEST_F(SortCommand, WhatIsStoredDoesNotDependOnASetsOrder) {
  run("SADD s c a b");
  replicated();

  EXPECT_EQ(run("SORT s BY absent:* ALPHA STORE l"), "3");

  EXPECT_EQ(run("LRANGE l 0 -1"), R"(["a", "b", "c"])");
  EXPECT_THAT(replicated(), ElementsAre("SORT s BY absent:* ALPHA STORE l"));
}

}  // namespace
}  // namespace rk::test
