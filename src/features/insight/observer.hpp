// Listens to the keyspace's tap, and passes each sighting to the parts that keep figures. All their memory is
// bounded and transient, so watching never causes an eviction. docs/architecture/insight.md has the design.
#pragma once

#include "features/insight/sample/key_sample.hpp"
#include "features/insight/traffic/contests.hpp"
#include "features/insight/traffic/rebuilds.hpp"
#include "features/insight/traffic/turnstile.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::insight {

class Observer {
 public:
  explicit Observer(Engine& engine);

  // The key's family. It also counts toward a new one, unless `is_learning` is off.
  KeyFamilies::Id classify(std::string_view key) {
    return is_learning ? families.learn(key, 1) : families.find(key);
  }
  // Whether a write was refused for want of memory in the last few seconds.
  bool has_refused_writes() const { return seconds_since_refused_write_ <= Traffic::kRecentSeconds; }

  KeyFamilies families{1};
  bool is_learning = true;
  Traffic traffic;
  KeySample sample;
  Rebuilds rebuilds;
  Contests contests;

 private:
  void note(const Sighting& sighting);
  void note_miss(const Sighting& miss, uint64_t weight);
  void note_change(const Sighting& change, uint64_t weight);
  Intent present_intent() const { return Intent::of(engine_.dispatcher.running_call()); }

  void tick();
  void end_second();
  void stop_following_keys();
  void reset_stats();

  Engine& engine_;
  Tap& tap_;
  std::vector<Turnstile> turnstiles_;  // By kind.
  int64_t ticked_at_ms_;
  int64_t second_began_at_ms_;
  uint64_t refused_writes_ = 0;
  size_t seconds_since_refused_write_ = Traffic::kRecentSeconds + 1;
  Subscription<&Tap::sighted> on_sighting_;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Hooks::reset_stats> on_reset_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
};

}  // namespace rk::insight
