#include <set>

#include "conversation/conversation.hpp"

namespace rk::test {
namespace {

class TtlJitterSetting : public Conversation {
 protected:
  TtlJitterSetting() { EXPECT_EQ(run("CONFIG SET ttl-jitter 'a: 3 a:exact: 0'"), "+OK"); }

  // The TTLs that these commands leave on a new key, over many tries.
  std::set<std::string> ttls_after(const std::vector<std::string>& lines, const std::string& key = "a:k") {
    std::set<std::string> ttls;
    for (int i = 0; i < 100; ++i) {
      run("DEL " + key);
      for (const std::string& line : lines) run(line);
      ttls.insert(run("PTTL " + key));
    }
    return ttls;
  }
};

using Script = std::vector<std::string>;

TEST_F(TtlJitterSetting, ShortensRelativeTtlsOverTheWholeRange) {
  for (const Script& lines : {Script{"SET a:k v PX 100"}, Script{"PSETEX a:k 100 v"},
                              Script{"MSETEX 1 a:k v PX 100"}, Script{"SET a:k v", "GETEX a:k PX 100"},
                              Script{"HSET a:k f v", "PEXPIRE a:k 100"}, Script{"CACHE.SET a:k 0 v 100"}}) {
    EXPECT_THAT(ttls_after(lines), ElementsAre("100", "97", "98", "99")) << lines.back();
  }
}

TEST_F(TtlJitterSetting, LeavesLocksLimitersAndOtherKeysAlone) {
  for (const Script& lines :
       {Script{"SET a:k v NX PX 100"}, Script{"SET a:k v", "SET a:k v IFEQ v PX 100"},
        Script{"LOCK.ACQUIRE a:k me 100"}, Script{"LOCK.ACQUIRE a:k me 5", "PEXPIRE a:k 100"},
        Script{"INCR a:k", "PEXPIRE a:k 100"}, Script{"CL.THROTTLE a:k 5 10 1"},
        Script{fmt::format("SET a:k v PXAT {}", FakeClock::kStart + 100)}}) {
    EXPECT_THAT(ttls_after(lines), ElementsAre("100")) << lines.back();
  }
  EXPECT_THAT(ttls_after({"SET b v PX 100"}, "b"), ElementsAre("100"));
  EXPECT_THAT(ttls_after({"SET a:exact:k v PX 100"}, "a:exact:k"), ElementsAre("100"));
}

TEST_F(TtlJitterSetting, ReplicasGetTheShortenedDeadline) {
  run("SET a:k v EX 100000");
  EXPECT_THAT(replicated(), ElementsAre("SET a:k v PXAT " + run("PEXPIRETIME a:k")));
}

TEST_F(TtlJitterSetting, ABadValueLeavesTheOldOneAndAnEmptyOneTurnsItOff) {
  for (const std::string value : {"a:", "a: 100", "a: -1", "a: 5%"})
    EXPECT_THAT(run("CONFIG SET ttl-jitter '" + value + "'"), StartsWith("-ERR")) << value;
  EXPECT_EQ(run("CONFIG GET ttl-jitter"), R"(["ttl-jitter", "a: 3 a:exact: 0"])");
  run("CONFIG SET ttl-jitter ''");
  EXPECT_THAT(ttls_after({"SET a:k v PX 100"}), ElementsAre("100"));
}

}  // namespace
}  // namespace rk::test
