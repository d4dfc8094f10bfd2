// How many commands have entered SLOWLOG since CONFIG RESETSTAT, and how long they took, for INFO.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "redkite/engine/engine.hpp"

namespace rk {

struct SlowTotals {
  struct Total {
    uint64_t count = 0;
    double longest_ms = 0;
    double sum_ms = 0;
  };

  explicit SlowTotals(Engine& engine)
      : on_reset(engine.hooks.reset_stats, [this] {
          all = {};
          by_command.clear();
        }) {}

  void add(const CommandEntry& command, double duration_ms) {
    for (Total* total : {&all, &by_command[&command]})
      *total = {total->count + 1, std::max(total->longest_ms, duration_ms), total->sum_ms + duration_ms};
  }

  Total all;
  std::unordered_map<const CommandEntry*, Total> by_command;
  Subscription<&Hooks::reset_stats> on_reset;
};

}  // namespace rk
