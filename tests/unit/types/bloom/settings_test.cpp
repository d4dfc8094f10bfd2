#include "unit/config/support.hpp"

namespace rk {
namespace {

using BloomStartup = ConfigTest;

TEST_F(BloomStartup, TakesTheModulesArgumentsAndSettings) {
  start_with("loadmodule ./modules/redisbloom/redisbloom.so ERROR_RATE 0.001\nbf-initial-size 500\n");
  EXPECT_EQ(get("bf-error-rate"), "0.001");
  EXPECT_EQ(get("bf-initial-size"), "500");
}

}  // namespace
}  // namespace rk
