// Waiting in line on a key, as LOCK.ACQUIRE and CACHE.GET do.
#pragma once

#include "features/locks/group.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {

// Waits on the call's key, behind those who came earlier. Without a timeout it gives up at once.
inline Status wait_in_queue(Call& call, std::optional<int64_t> timeout_ms, void (*give_up)(Call&)) {
  if (!timeout_ms) return give_up(call), kOk;
  return call.wait({.keys = call.args_from(1).first(1),
                    .timeout_ms = *timeout_ms,
                    .holds_up_queue = true,
                    .on_timeout = give_up});
}

// A woken command has passed no guard, so it has to see for itself that writes are on hold.
inline bool is_woken_while_suspended(const Call& call) {
  return call.origin() == Origin::kRetry && call.engine().upkeep().suspended();
}

// For a hand-over or renewal that time sets off. A primary that is cut off from its replicas must make none,
// since its successor may be giving the same lock away.
inline Status admit_unprompted_write(Call& call) {
  const Guards& guards = call.engine().guards;
  RK_TRY(guards.redirect(call));
  RK_TRY(guards.check_write(call));
  return guards.check_available(call);
}

// Wakes, when a hold ends, the lines that stood still because of it.
class QueuesAfterSuspension {
 public:
  explicit QueuesAfterSuspension(Engine& engine)
      : on_suspension_(engine.upkeep().suspensions_changed, [&engine] { wake_lines(engine); }) {}

 private:
  static void wake_lines(Engine& engine) {
    if (engine.upkeep().suspended()) return;
    Waiters& waiters = engine.waiters();
    for (Session* session : waiters.sessions()) {
      const Group* group = session->last_command->group;
      if (group == &kLockGroup || group == &kCacheGroup)
        waiters.wake(session->db, waiters.words_of(*session)[1]);
    }
  }

  Subscription<&Upkeep::suspensions_changed> on_suspension_;
};

}  // namespace rk
