#include "features/locks/locks.hpp"

#include <algorithm>

#include "features/connection/client_name.hpp"
#include "features/locks/group.hpp"
#include "features/locks/unprompted_call.hpp"
#include "features/pubsub/broker.hpp"
#include "redkite/base/check.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

// Published for a place that has ended without a grant.
constexpr int64_t kNoToken = 0;

// The owner's hold on a lock, if it has one. Fails if the request cannot be met by waiting.
Result<std::optional<Holder>> find_own_hold(const std::optional<Lock>& lock, const LockRequest& request) {
  if (!lock || lock->holder_count() == 0) return std::optional<Holder>();
  const LockMode held = lock->mode();
  const LockMode wanted = request.terms.mode;
  if (held.kind == wanted.kind && held.limit != wanted.limit)
    return fail("LOCKMODE The lock is held with LIMIT {}", held.limit);
  auto holder = lock->find_holder(request.owner);
  if (holder && held != wanted) return fail("LOCKMODE The owner holds the lock in {} mode", held.name());
  return holder;
}

bool has_room(const std::optional<Lock>& lock, LockMode wanted) {
  if (!lock || lock->holder_count() == 0) return true;
  if (lock->mode() != wanted || lock->is_exclusive()) return false;
  return wanted.kind == LockMode::kShared || std::cmp_less(lock->holder_count(), wanted.limit);
}

Status hold_again(LockEdit& edit, const LockRequest& request, const Holder& holder, UnixMs now) {
  if (request.terms.reentrant) {
    if (holder.holds == INT64_MAX) return err::kOverflow;
    edit.set_holds(request.owner, holder, holder.holds + 1);
  }
  edit.lengthen_lease(request.owner, holder, now + request.terms.lease_ms);
  return kOk;
}

}  // namespace

Locks::Locks(Engine& engine)
    : engine_(engine),
      broker_(engine.feature<Broker>()),
      fence_(engine.feature<Fence>()),
      index_(engine.feature<LockIndex>()),
      lines_(engine, [this](Place& place) { try_place(place); }),
      watchdogs_(engine),
      on_suspension_(engine.upkeep().suspensions_changed, [this] { end_places_on_replica(); }),
      on_info_(engine.hooks.info, [this](Info& info) { report(info); }),
      on_reset_(engine.hooks.reset_stats, [this] { grants_ = refusals_ = watchdogs_.renewals = 0; }) {}

Status Locks::acquire(Call& call, const LockRequest& request) {
  RK_DCHECK(!request.keys.empty() && !request.owner.empty() && request.terms.lease_ms > 0);
  Place* place = nullptr;
  if (call.origin() == Origin::kRetry) place = lines_.find_blocked(call.session());
  if (request.wait.channel) place = lines_.find_notified(call.db(), request);

  const MaybeToken token = RK_TRY(try_to_take({call, request, place, &call.session()}));
  if (!token) return wait(call, request, place);
  if (place != nullptr) lines_.remove(*place);
  return call.reply().integer(*token);
}

Result<Locks::MaybeToken> Locks::try_to_take(const Attempt& attempt) {
  return attempt.request.keys.size() == 1 ? try_one_key(attempt) : try_several_keys(attempt);
}

Result<Locks::MaybeToken> Locks::try_one_key(const Attempt& attempt) {
  const auto& [call, request, place, client] = attempt;
  const std::string_view key = request.keys.front();
  LockEdit edit(call, key);
  const auto lock = RK_TRY(edit.read());
  const auto holder = RK_TRY(find_own_hold(lock, request));
  const bool may_enter =
      holder || (has_room(lock, request.terms.mode) && lines_.is_first(call.db(), key, place));
  if (!may_enter) return MaybeToken();
  RK_TRY(check_hand_over(attempt));

  const int64_t token = holder ? holder->token : fence_.next();
  if (holder) {
    RK_TRY(hold_again(edit, request, *holder, call.now()));
  } else {
    grant(attempt, edit, key, token);
  }
  if (request.terms.keepalive_ms && client != nullptr) {
    watchdogs_.start(*client,
                     {call.db(), std::string(key), std::string(request.owner), token, request.terms.lease_ms},
                     *request.terms.keepalive_ms);
  }
  return MaybeToken(token);
}

Result<Locks::MaybeToken> Locks::try_several_keys(const Attempt& attempt) {
  static constexpr Error kHoldsSome{"LOCKMODE The owner holds some of these keys by another acquisition"};
  const auto& [call, request, place, client] = attempt;
  MaybeToken held_token;
  size_t held_count = 0;
  bool are_all_free = true;
  for (const std::string_view key : request.keys) {
    const auto lock = RK_TRY(Lock::expected_in(call.keyspace().find(call.db(), key)));
    if (const auto holder = RK_TRY(find_own_hold(lock, request))) {
      if (held_token && *held_token != holder->token) return kHoldsSome;
      held_token = holder->token;
      ++held_count;
    }
    are_all_free &= has_room(lock, request.terms.mode) && lines_.is_first(call.db(), key, place);
  }
  if (held_token && held_count != request.keys.size()) return kHoldsSome;
  if (!held_token && !are_all_free) return MaybeToken();
  RK_TRY(check_hand_over(attempt));

  // Nothing can fail from here on, since time stands still and every key has been read.
  const int64_t token = held_token ? *held_token : fence_.next();
  for (const std::string_view key : request.keys) {
    LockEdit edit(call, key);
    const auto holder = RK_TRY(find_own_hold(RK_TRY(edit.read()), request));
    if (holder) {
      RK_TRY(hold_again(edit, request, *holder, call.now()));
    } else {
      grant(attempt, edit, key, token);
    }
  }
  return MaybeToken(token);
}

// A request that has waited passed the guards long ago, and its client may be gone.
Status Locks::check_hand_over(const Attempt& attempt) const {
  static constexpr Error kNobodyListens{"ERR the channel has no subscriber"};
  if (attempt.call.origin() != Origin::kRetry) return kOk;
  RK_CHECK(attempt.place != nullptr);
  const auto& channel = attempt.place->channel;
  if (channel && !broker_.subscribers(Topic::kChannel).contains(*channel)) return kNobodyListens;
  // A primary that is cut off from its replicas must give no lock away, since its successor may be doing so.
  return engine_.guards.check_write(attempt.call);
}

void Locks::grant(const Attempt& attempt, LockEdit& edit, std::string_view key, int64_t token) {
  const auto& [call, request, place, client] = attempt;
  Holder holder{.token = token, .holds = 1, .deadline = call.now() + request.terms.lease_ms};
  holder.grantee.granted_at = call.now();
  if (request.terms.mode.kind != LockMode::kExclusive && client != nullptr) {
    holder.grantee.address = client->peer.address;
    holder.grantee.name = ClientNames::of(*client).name;
  }
  edit.add_holder(request.owner, request.terms.mode, holder);
  index_.commit_grant(edit, {token, client != nullptr ? client->id : 0, call.now()});
  lines_.wake_owner(call.db(), key, request.owner);
  ++grants_;
}

Status Locks::wait(Call& call, const LockRequest& request, Place* place) {
  if (!request.wait.timeout_ms) {
    refuse(call);
    return kOk;
  }
  if (request.wait.channel) {
    keep_place(place != nullptr ? *place : lines_.add(call.session(), request), call, request);
    return call.reply().null();
  }
  RK_TRY(call.wait({.timeout_ms = *request.wait.timeout_ms, .on_timeout = refuse}));
  if (place == nullptr && call.session().blocked) lines_.add(call.session(), request);
  return kOk;
}

void Locks::keep_place(Place& place, const Call& call, const LockRequest& request) {
  place.terms = request.terms;
  place.session_id = call.session().id;
  place.channel = request.wait.channel;
  place.timeout.emplace(engine_.scheduler, [this, &place] {
    ++refusals_;
    lines_.remove(place);
  });
  if (*request.wait.timeout_ms > 0) place.timeout->start(*request.wait.timeout_ms);
}

// A lock that has moved to another node looks free here, and must not be given away a second time.
bool Locks::is_redirected(const Place& place) const {
  return std::ranges::any_of(place.keys, [&](std::string_view key) {
    UnpromptedCall call(engine_, place.db, key);
    return !engine_.guards.redirect(*call).ok();
  });
}

void Locks::end_redirected_places() {
  for (Place* place : lines_.all()) {
    if (place->channel && is_redirected(*place)) end_place(*place, kNoToken);
  }
}

void Locks::try_place(Place& place) {
  Session* client = engine_.find_session(place.session_id);
  if (!place.channel) {
    RK_CHECK(client != nullptr && client->blocked);
    return engine_.waiters().retry(*client);
  }
  if (is_redirected(place)) return end_place(place, kNoToken);
  auto token = [&] {
    UnpromptedCall call(engine_, place.db, place.keys.front());
    return try_to_take({*call, place.request(), &place, client});
  }();
  if (!token.ok()) return end_place(place, kNoToken);
  if (!*token) return;
  // So that a WAIT on that connection waits for the grant.
  if (client != nullptr) client->last_write_offset = engine_.journal.offset();
  end_place(place, **token);
}

void Locks::end_place(Place& place, int64_t token) {
  broker_.publish(*place.channel, fmt::format("{} {}", token, place.owner));
  lines_.remove(place);
}

void Locks::give_up_places(int db, std::string_view key, std::string_view owner) {
  for (Place* place : lines_.places_of(db, key, owner)) {
    if (place->channel) lines_.remove(*place);
  }
}

// Their clients have to find the new primary. Replication itself unblocks those who block.
void Locks::end_places_on_replica() {
  if (!engine_.config.replicaof->has_value()) return;
  for (Place* place : lines_.all()) {
    if (place->channel) end_place(*place, kNoToken);
  }
}

void Locks::refuse(Call& call) {
  ++call.engine().feature<Locks>().refusals_;
  call.reply().null();
}

void Locks::report(Info& info) const {
  info.add_counter(kLocksSection, "lock_grants", grants_);
  info.add_counter(kLocksSection, "lock_refusals", refusals_);
  info.add(kLocksSection, "lock_waiters", lines_.size());
  info.add(kLocksSection, "lock_watchdogs", watchdogs_.size());
  info.add_counter(kLocksSection, "lock_renewals", watchdogs_.renewals);
  info.add(kLocksSection, "last_fencing_token", fence_.last());
}

}  // namespace rk
