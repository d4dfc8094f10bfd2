// Takes a census when a command needs one, so that a server that nobody asks pays nothing. The client is
// blocked meanwhile, and others are served. A census is then reused for long enough that asking all the time
// takes under 1% of the server's time.
#pragma once

#include <map>
#include <optional>

#include "features/insight/census/census_walk.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk::insight {

class CensusTaker {
 public:
  enum class Depth : uint8_t {
    kQuick,  // A sample of the keys, with their deadlines.
    kFull,   // Looks at every key, up to a limit, so as to miss no large one.
  };

  explicit CensusTaker(Engine& engine);

  // Null if the client has been blocked. Its command then runs again when the census is ready.
  Result<const FamilyCensus*> get(Call& call, Depth depth);

 private:
  struct Latest {
    std::optional<FamilyCensus> census;
    int64_t finished_at_ns = 0;
    int64_t cost_ns = 0;
    size_t key_count = 0;
    uint64_t families_version = 0;
  };

  Latest& latest(Depth depth) { return latest_[static_cast<size_t>(depth)]; }
  bool is_fresh(const Latest& latest) const;
  const FamilyCensus& take_at_once();
  void start(Depth depth);
  void run_slice();
  void finish();
  void start_over();
  void tend_families();
  bool is_crowded(KeyFamilies::Id id) const;
  bool is_negligible(KeyFamilies::Id id) const;

  Engine& engine_;
  Observer& observer_;
  std::array<Latest, 2> latest_;  // By depth.
  FamilyCensus small_census_;
  std::optional<CensusWalk> walk_;
  Depth walk_depth_ = Depth::kQuick;
  int64_t walk_cost_ns_ = 0;
  int64_t interruptions_ = 0;  // By flushes and swaps, since a walk last finished.
  std::map<Session*, Depth> waiting_;
  int64_t ticks_since_tending_ = 0;
  Timer next_slice_;
  Subscription<&Waiters::unblocked> on_unblock_;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
};

}  // namespace rk::insight
