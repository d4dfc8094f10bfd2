#include "features/locks/clock_steps.hpp"

#include "features/locks/unprompted_call.hpp"
#include "redkite/config/config.hpp"

namespace rk {

ClockSteps::ClockSteps(Engine& engine)
    : engine_(engine),
      index_(engine.feature<LockIndex>()),
      on_step_(engine.hooks.clock_stepped,
               [this](int64_t step_ms) {
                 // The clock may only now have become right for the deadlines in the file.
                 if (engine_.feature<Durability>().loading) return;
                 unapplied_ms_ += step_ms;
                 catch_up();
               }),
      on_suspension_(engine.upkeep().suspensions_changed, [this] { catch_up(); }) {}

void ClockSteps::catch_up() {
  if (engine_.config.replicaof->has_value()) unapplied_ms_ = 0;  // The primary times the leases.
  if (unapplied_ms_ == 0 || engine_.upkeep().suspended()) return;
  // After a pause the time has moved on already, and the locks look expired.
  const auto outer_mode = engine_.upkeep().impose(ExpiryMode::kIgnore);
  for (int db = 0; db < engine_.keyspace.database_count(); ++db) shift_leases(db, unapplied_ms_);
  engine_.upkeep().impose(outer_mode);
  unapplied_ms_ = 0;
}

void ClockSteps::shift_leases(int db, int64_t step_ms) {
  std::vector<std::string> keys;
  index_.scan(db, 0, SIZE_MAX, [&keys](std::string_view key) { keys.emplace_back(key); });
  for (const std::string& key : keys) {
    UnpromptedCall call(engine_, db, key);
    LockEdit(*call, key, LockEdit::Volume::kQuiet).shift_leases(step_ms);
  }
}

}  // namespace rk
