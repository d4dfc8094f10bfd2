#include <unistd.h>

#include "redkite/config/conf_text.hpp"
#include "support.hpp"

namespace rk {
namespace {

class MaxMemorySetting : public ConfigTest {
 protected:
  static constexpr int64_t kMb = 1 << 20;

  void start_in_cgroup(std::string_view conf) {
    start_with(conf);
    config->maxmemory.heed_cgroup([this] { return limit_bytes; });
  }
  std::string rewrite() {
    EXPECT_EQ(config_rewrite(*config, {}), std::nullopt);
    return read_text_file(config->file);
  }

  std::optional<int64_t> limit_bytes = 400 * kMb;
};

TEST_F(MaxMemorySetting, TakesASafeShareOfALimitUnlessGiven) {
  for (const char* conf : {"", "maxmemory auto", "maxmemory ''", "maxmemory mb", "maxmemory %"}) {
    start_in_cgroup(conf);
    EXPECT_EQ(get("maxmemory"), std::to_string(282 * kMb)) << conf;
    EXPECT_THAT(config->maxmemory.explain().value_or(""),
                testing::HasSubstr("282 MB, which is a safe share"));
  }
  start_in_cgroup("maxmemory 0");
  EXPECT_EQ(*config->maxmemory, 0);
  limit_bytes = 20 * kMb;
  start_in_cgroup("");
  EXPECT_EQ(*config->maxmemory, 5 * kMb);
}

TEST_F(MaxMemorySetting, ALimitBeyondTheMachineIsNone) {
  limit_bytes = INT64_MAX;
  start_in_cgroup("");
  EXPECT_EQ(*config->maxmemory, 0);
  EXPECT_EQ(config->maxmemory.explain(), std::nullopt);
  EXPECT_EQ(set({"maxmemory", "50%"}), "OK");
  EXPECT_EQ(*config->maxmemory, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 100 * 50);
}

TEST_F(MaxMemorySetting, SettingItAgainFollowsAChangedLimit) {
  start_in_cgroup("maxmemory 75%");
  int64_t applied = 0;
  config->maxmemory.on_change([&] { applied = *config->maxmemory; });
  EXPECT_EQ(*config->maxmemory, 300 * kMb);
  limit_bytes = 200 * kMb;
  EXPECT_EQ(set({"maxmemory", "75%"}), "OK");
  EXPECT_EQ(applied, 150 * kMb);
}

TEST_F(MaxMemorySetting, RewriteAndRollbackKeepTheWrittenForm) {
  start_in_cgroup("");
  EXPECT_THAT(rewrite(), Not(testing::HasSubstr("maxmemory")));
  set({"maxmemory", "75%"});
  EXPECT_NE(set({"maxmemory", "1mb", "timeout", "soon"}), "OK");
  EXPECT_THAT(rewrite(), testing::HasSubstr("maxmemory 75%\n"));
  set({"maxmemory", "0"});
  EXPECT_THAT(rewrite(), testing::HasSubstr("maxmemory 0\n"));
}

}  // namespace
}  // namespace rk
