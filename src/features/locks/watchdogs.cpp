#include "features/locks/watchdogs.hpp"

#include "features/locks/lock_value.hpp"
#include "features/locks/wait_queue.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/keyspace/edit.hpp"

namespace rk {
namespace {

// Quiet, so that a holder can WATCH its lock to learn whether it has lost it.
constexpr Event kRenewal{.name = event::kExpire.name, .event_class = kGenericEvents, .quiet = true};

}  // namespace

Watchdogs::Watchdog::Watchdog(Watchdogs& all, const Call& call, const Terms& terms)
    : engine(all.engine_),
      command(call.command()),
      session_id(call.session().id),
      db(call.db()),
      key(call.arg(1)),
      terms(terms),
      timer(engine.scheduler, [&all, this] { all.on_timer(*this); }) {
  ++call.session().idle_timeout_exemptions;
  plan_renewal();
}

Watchdogs::Watchdog::~Watchdog() {
  if (Session* session = engine.find_session(session_id)) --session->idle_timeout_exemptions;
}

void Watchdogs::start(const Call& call, const Terms& terms) {
  const Id id{terms.token, call.session().id};
  if (const auto old = watchdogs_.find(id); old != watchdogs_.end() && old->second.terms.until < terms.until)
    watchdogs_.erase(old);
  watchdogs_.try_emplace(id, *this, call, terms);
}

void Watchdogs::stop(int db, std::string_view key, int64_t token) {
  for (auto each = watchdogs_.lower_bound({token, 0});
       each != watchdogs_.end() && each->first.first == token;) {
    // A copy of a lock has the same token.
    each = each->second.db == db && each->second.key == key ? watchdogs_.erase(each) : std::next(each);
  }
}

void Watchdogs::on_timer(Watchdog& watchdog) {
  if (renew(watchdog)) return watchdog.plan_renewal();
  watchdogs_.erase({watchdog.terms.token, watchdog.session_id});
}

bool Watchdogs::may_write(const Watchdog& watchdog, Session& session) const {
  const std::string_view words[] = {watchdog.command.name, watchdog.key};
  Call call(engine_, session, watchdog.command, words, session.reply(), Origin::kRetry);
  return !engine_.upkeep().suspended() && admit_unprompted_write(call).ok();
}

bool Watchdogs::renew(const Watchdog& watchdog) {
  const Terms& terms = watchdog.terms;
  const Entry* entry = engine_.keyspace.find(watchdog.db, watchdog.key);
  const auto lock = entry != nullptr ? Lock::in(*entry) : std::nullopt;
  Session* session = engine_.find_session(watchdog.session_id);
  if (!lock || lock->token != terms.token || engine_.now() >= terms.until || session == nullptr) return false;
  const UnixMs deadline = std::min(engine_.now() + terms.lease_ms, terms.until);
  if (deadline <= entry->deadline() || !may_write(watchdog, *session)) return true;

  Edit<Hash>(engine_.keyspace.open(watchdog.db, watchdog.key), kRenewal)->set_deadline(deadline);
  if (engine_.journal.active()) {
    engine_.journal.record(watchdog.db,
                           std::array<std::string_view, 3>{"PEXPIREAT", watchdog.key, NumberText(deadline)});
  }
  ++renewals;
  return true;
}

}  // namespace rk
