#include "features/locks/watchdogs.hpp"

#include <algorithm>

#include "features/locks/lock_edit.hpp"
#include "features/locks/unprompted_call.hpp"
#include "redkite/base/check.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {

Watchdogs::Watchdog::Watchdog(Watchdogs& all, Session& session, Acquisition acquisition, int64_t until_ms)
    : engine(all.engine_),
      session_id(session.id),
      acquisition(std::move(acquisition)),
      until_ms(until_ms),
      timer(engine.scheduler, [&all, this] { all.on_timer(*this); }) {
  ++session.idle_timeout_exemptions;
  plan_renewal();
}

Watchdogs::Watchdog::~Watchdog() {
  if (Session* session = engine.find_session(session_id)) --session->idle_timeout_exemptions;
}

void Watchdogs::start(Session& session, Acquisition acquisition, int64_t longest_ms) {
  const int64_t token = acquisition.token;
  const int64_t until_ms = steady_ms() + longest_ms;
  const auto [first, last] = watchdogs_.equal_range(token);
  const auto old = std::find_if(first, last, [&](const auto& each) {
    return each.second.session_id == session.id && each.second.guards(acquisition.db, acquisition.key);
  });
  if (old != last) {
    if (old->second.until_ms >= until_ms) return;
    watchdogs_.erase(old);
  }
  watchdogs_.emplace(std::piecewise_construct, std::forward_as_tuple(token),
                     std::forward_as_tuple(*this, session, std::move(acquisition), until_ms));
}

void Watchdogs::stop(int db, std::string_view key, int64_t token) {
  for (auto [each, last] = watchdogs_.equal_range(token); each != last;) {
    each = each->second.guards(db, key) ? watchdogs_.erase(each) : std::next(each);
  }
}

void Watchdogs::renew_to_the_end(int db, std::string_view key) {
  const Entry* entry = watchdogs_.empty() ? nullptr : engine_.keyspace.find_stored(db, key);
  const auto lock = entry != nullptr ? Lock::in(*entry) : std::nullopt;
  if (!lock) return;
  std::vector<int64_t> tokens;
  lock->for_each_holder(
      [&tokens](std::string_view, const Holder& holder) { tokens.push_back(holder.token); });
  for (const int64_t token : tokens) {
    for (auto [each, last] = watchdogs_.equal_range(token); each != last; ++each) {
      if (each->second.guards(db, key)) renew(each->second, INT64_MAX);
    }
  }
}

void Watchdogs::renew_all_to_the_end() {
  for (const auto& [token, watchdog] : watchdogs_) renew(watchdog, INT64_MAX);
}

void Watchdogs::on_timer(Watchdog& watchdog) {
  if (renew(watchdog, watchdog.acquisition.lease_ms) == Outcome::kGoOn) return watchdog.plan_renewal();
  const auto [first, last] = watchdogs_.equal_range(watchdog.acquisition.token);
  const auto ended = std::find_if(first, last, [&](const auto& each) { return &each.second == &watchdog; });
  RK_CHECK(ended != last);
  watchdogs_.erase(ended);
}

Watchdogs::Outcome Watchdogs::renew(const Watchdog& watchdog, int64_t lease_ms) {
  const auto& [db, key, owner, token, usual_lease_ms] = watchdog.acquisition;
  const int64_t left_ms = watchdog.until_ms - steady_ms();
  if (left_ms <= 0 || engine_.find_session(watchdog.session_id) == nullptr) return Outcome::kEnd;
  if (engine_.upkeep().suspended()) return Outcome::kGoOn;

  UnpromptedCall call(engine_, db, key);
  LockEdit edit(*call, key, LockEdit::Volume::kQuiet);
  auto lock = edit.read();
  const auto holder = lock.ok() && *lock ? (*lock)->find_holder(owner) : std::nullopt;
  if (!holder || holder->token != token) return Outcome::kEnd;
  const UnixMs deadline = engine_.now() + std::min(lease_ms, left_ms);
  const Guards& guards = engine_.guards;
  if (deadline > holder->deadline && guards.redirect(*call).ok() && guards.check_write(*call).ok()) {
    edit.lengthen_lease(owner, *holder, deadline);
    ++renewals;
  }
  return Outcome::kGoOn;
}

}  // namespace rk
