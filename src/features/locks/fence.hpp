// The one counter behind fencing tokens and cache tickets. It only rises: with the clock, and past every
// token in a loaded file, a replayed log or a primary's stream.
#pragma once

#include "features/persistence/durability.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {

class Fence {
 public:
  explicit Fence(Engine& engine);

  int64_t next() { return last_ = std::max(last_ + 1, engine_.clock.unix_us()); }
  int64_t last() const { return last_; }

 private:
  void raise_to(int64_t token);
  void follow_aux(std::string_view name, std::string_view value);
  void follow_loaded_keys();
  void follow_replay(const Call& call);

  Engine& engine_;
  int64_t last_ = 0;
  bool file_had_counter_ = false;
  Subscription<&Durability::save_aux> on_save_;
  Subscription<&Durability::aux_loaded> on_aux_;
  Subscription<&Durability::data_loaded> on_load_;
  Subscription<&Hooks::after_run> on_command_;  // Only under a hold, which every replay takes.
  Subscription<&Upkeep::suspensions_changed> on_suspension_;
};

}  // namespace rk
