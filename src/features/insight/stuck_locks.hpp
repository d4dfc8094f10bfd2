// Finds the locks that one holder has kept for long while others wanted them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/insight/traffic/contests.hpp"

namespace rk {
class Engine;
}

namespace rk::insight {

inline constexpr int64_t kSecondsUntilStuck = 6;

struct StuckLock {
  int db;
  std::string key;
  bool is_string;                  // Made by SET NX, and not by LOCK.ACQUIRE.
  std::optional<int64_t> held_ms;  // If known.
  std::optional<int64_t> ttl_ms;
};

std::vector<StuckLock> find_stuck_locks(Engine& engine, const Contests& contests);

}  // namespace rk::insight
