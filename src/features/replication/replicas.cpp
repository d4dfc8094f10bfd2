#include "features/replication/replicas.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "features/pubsub/broker.hpp"
#include "features/replication/seconds.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

constexpr std::string_view kPing = "*1\r\n$4\r\nPING\r\n";
constexpr std::string_view kAckRequest = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n";

void postpone_administration(const Call& call, bool& postponed) {
  postponed |= (call.flags() & kAdmin) != 0 && call.session().kind != ClientClass::kReplica;
}

}  // namespace

Replicas::Replicas(Engine& engine, History& history)
    : engine_(engine),
      history_(history),
      pauses_(engine.feature<WritePause::Count>()),
      each_second_(engine.scheduler, [this] { each_second(); }),
      next_turn_(engine.scheduler, [] {}),
      on_journal_(
          engine.journal.flushed,
          [this](std::string_view bytes) {
            journal_heard_until_ += std::ssize(bytes);
            pass_on(bytes);
          },
          Initially::kStopped),
      on_end_of_turn_(
          engine.hooks.end_of_turn, [this] { end_turn(); }, Initially::kStopped),
      on_close_(engine.hooks.session_closed, [this](Session& session) { forget(session); }) {
  engine.feature<Durability>().count_synced_replicas = [this](int64_t journal_offset) {
    const int64_t count = count_reached(&Replica::synced_offset, journal_offset);
    if (count < std::ssize(all_)) request_ack(journal_offset);
    return count;
  };
}

void Replicas::stream_from(Source source) {
  engine_.journal.cut();
  sends_own_writes_ = source == Source::kOwnWrites;
  journal_heard_until_ = engine_.journal.offset();
  seconds_alone_ = 0;
  listen();
}

void Replicas::listen() {
  const bool hears_journal = sends_own_writes_ && history_.is_kept();
  on_journal_.listen(hears_journal);
  engine_.feature<Broker>().has_replicas = hears_journal;
  on_end_of_turn_.listen(!all_.empty());
  if ((hears_journal || !all_.empty()) && !each_second_.running()) each_second_.start(1000);
}

void Replicas::pass_on(std::string_view bytes) {
  history_.backlog.append(bytes);
  feed();
}

void Replicas::feed() {
  // Should a socket take all of a full output, nothing but another turn would refill it.
  for (size_t i = all_.size(); i-- > 0;) {
    if (all_[i]->feed()) next_turn_.start();
  }
  int64_t needed_from = history_.offset() - *engine_.config.repl_backlog_size;
  for (const Replica* replica : all_) needed_from = std::min(needed_from, replica->needs_history_from());
  history_.backlog.drop_before(needed_from);
}

Replica& Replicas::of(Session& session) {
  return session.state.get<Replica>(engine_, session, history_, stats.sent_bytes);
}

Replica& Replicas::add(Session& session) {
  Replica& replica = *all_.emplace_back(&of(session));
  if (!history_.is_kept() && sends_own_writes_ && replica.greeting.wants_stream()) {
    history_.restart(History::new_id(), history_.offset());
    stream_from(Source::kOwnWrites);
  }
  listen();
  return replica;
}

void Replicas::sync(Session& session) {
  ++stats.full_syncs;
  add(session).sync_fully(Replica::AskedBy::kSync);
}

void Replicas::psync(Session& session, std::string_view id, int64_t offset) {
  if (history_.can_continue(id, offset)) {
    ++stats.resumed;
    return add(session).resume_at(offset);
  }
  if (id != "?") ++stats.failed_to_resume;
  ++stats.full_syncs;
  add(session).sync_fully(Replica::AskedBy::kPsync);
}

void Replicas::forget(Session& session) {
  waiting_sessions_.erase(session.id);
  Replica* replica = session.state.find<Replica>();
  if (replica == nullptr || std::erase(all_, replica) == 0) return;
  log::notice("Replica {} is gone", session.peer.address);
  engine_.feature<Snapshots>().cancel(*replica);
  seconds_alone_ = 0;
  listen();
}

void Replicas::drop_all() {
  while (!all_.empty()) all_.back()->session.close();
}

void Replicas::acknowledge(Session& session, int64_t offset, std::optional<int64_t> synced_offset) {
  of(session).acknowledge(offset, synced_offset);
  ack_arrived_ = true;
}

int64_t Replicas::count_reached(int64_t (Replica::*reached)() const, int64_t journal_offset) const {
  const int64_t offset = std::max<int64_t>(history_.offset() + journal_offset - journal_heard_until_, 0);
  return std::ranges::count_if(all_, [&](const Replica* replica) { return (replica->*reached)() >= offset; });
}

int64_t Replicas::count_acknowledged(int64_t journal_offset) const {
  return count_reached(&Replica::acknowledged_offset, journal_offset);
}

int64_t Replicas::count_healthy() const {
  return std::ranges::count_if(all_, [this](const Replica* replica) {
    return replica->is_online() && replica->lag_seconds() <= *engine_.config.min_replicas_max_lag;
  });
}

void Replicas::retry_on_ack(const Session& session) {
  waiting_sessions_.insert(session.id);
  request_ack(session.last_write_offset);
}

// One request covers all writes before it.
void Replicas::request_ack(int64_t journal_offset) { ack_wanted_ |= journal_offset > ack_requested_at_; }

void Replicas::request_ack_now() {
  engine_.journal.record_encoded(Journal::kAnyDatabase, kAckRequest);
  ack_requested_at_ = engine_.journal.offset();
}

void Replicas::end_turn() {
  if (ack_arrived_) {
    ack_arrived_ = false;
    for (const uint64_t id : std::exchange(waiting_sessions_, {})) {
      Session* session = engine_.find_session(id);
      if (session != nullptr && session->blocked && (session->last_command->flags & kAwaitsAcks) != 0)
        engine_.waiters().retry(*session);
    }
    engine_.feature<Durability>().replicas_synced();
  }
  const bool is_ack_wanted = std::exchange(ack_wanted_, false);
  if (is_ack_wanted && may_add_to_stream()) request_ack_now();
  feed();
}

void Replicas::each_second() {
  const Config& config = engine_.config;
  for (size_t i = all_.size(); i-- > 0;) all_[i]->check_health();
  feed();
  if (may_add_to_stream() && !all_.empty() && ++seconds_since_ping_ >= *config.repl_ping_replica_period) {
    seconds_since_ping_ = 0;
    engine_.journal.record_encoded(Journal::kAnyDatabase, kPing);
  }
  if (sends_own_writes_ && all_.empty() && *config.repl_backlog_ttl > 0 &&
      ++seconds_alone_ > *config.repl_backlog_ttl) {
    log::notice("Freeing the replication backlog, since no replica has come for repl-backlog-ttl");
    history_.forget();
  }
  listen();
}

void Replicas::let_catch_up() {
  const auto any_behind = [this, end = history_.offset()] {
    return std::ranges::any_of(all_, [end](const Replica* replica) {
      return replica->acknowledged_offset() >= 0 && replica->acknowledged_offset() < end;
    });
  };
  if (!sends_own_writes_ || !any_behind()) return;
  log::notice("Waiting for replicas to catch up");
  const WritePause pause(engine_);
  const Subscription<&Guards::postpone> on_postpone(engine_.guards.postpone, postpone_administration);
  // They acknowledge each second unasked. Asking would take them past the offset in the file just saved.
  const int64_t started_ns = engine_.clock.steady_ns();
  while (any_behind() && seconds_since(engine_.clock, started_ns) < *engine_.config.shutdown_timeout) {
    constexpr timespec kPause{.tv_nsec = 1'000'000};
    feed();
    engine_.hooks.serve_meanwhile();
    nanosleep(&kPause, nullptr);
  }
  if (any_behind()) log::warning("Some replica has not caught up within shutdown-timeout");
}

size_t Replicas::held_bytes() const {
  const size_t backlog = history_.backlog.held_bytes();
  size_t bytes = backlog - std::min<size_t>(backlog, *engine_.config.repl_backlog_size);
  for (const Replica* replica : all_) bytes += replica->held_bytes();
  return bytes;
}

}  // namespace rk
