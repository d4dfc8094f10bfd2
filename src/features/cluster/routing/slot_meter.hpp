// Counts the time and the bytes that commands spend on each slot, for CLUSTER SLOT-STATS. It costs nothing
// unless `cluster-slot-stats-enabled` asks for it.
#pragma once

#include <vector>

#include "features/cluster/routing/departures.hpp"

namespace rk::cluster {

// Which figures are wanted besides the number of keys.
struct SlotFigures {
  bool cpu = false;
  bool network = false;
  bool memory = false;
};

}  // namespace rk::cluster

namespace rk {

template <>
SettingError parse_value<cluster::SlotFigures>(std::string_view text, const Domain& domain,
                                               cluster::SlotFigures& value);
template <>
std::string print_value<cluster::SlotFigures>(const cluster::SlotFigures& value);

}  // namespace rk

namespace rk::cluster {

struct SlotMeterSettings : OwnSettings {
  using OwnSettings::OwnSettings;
  Setting<SlotFigures> figures{
      owner, "cluster-slot-stats-enabled", "no", kManyWords,
      "What CLUSTER SLOT-STATS gives besides the number of keys: any of `cpu`, `net` "
      "and `mem`, or `yes` for all three."};
};

class SlotMeter {
 public:
  struct Use {
    uint64_t cpu_ns = 0;
    uint64_t bytes_in = 0;
    uint64_t bytes_out = 0;
  };

  explicit SlotMeter(Engine& engine);

  Use use_of(HashSlot slot) const { return uses_.empty() ? Use() : uses_[slot]; }

 private:
  struct Running {
    const Call* call = nullptr;
    HashSlot slot = 0;
    int64_t started_ns = 0;
    uint64_t output_before = 0;
  };

  void start_afresh();
  void begin(const Call& call);
  void end(const Call& call);

  Engine& engine_;
  std::vector<Use> uses_;  // By slot. Empty while nothing is counted.
  Running running_;
  Subscription<&Hooks::before_run> on_begin_;
  Subscription<&Hooks::after_run> on_end_;
  Subscription<&Hooks::reset_stats> on_reset_;
  Subscription<&Departures::slots_left> on_departure_;
};

}  // namespace rk::cluster
