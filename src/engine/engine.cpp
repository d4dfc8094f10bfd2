#include "redkite/engine/engine.hpp"

#include <algorithm>
#include <cstdlib>

#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {

Engine::Engine(Config& config, const Clock& clock)
    : config(config),
      clock(clock),
      started_at(clock.unix_us() / 1000),
      keyspace(config.in_cluster() ? 1 : static_cast<int>(*config.databases)),
      waiters_(std::make_unique<Waiters>(*this)),
      upkeep_(std::make_unique<Upkeep>(*this)),
      ticker_(scheduler, [this] { tick(); }),
      on_drop_(keyspace.signals.dropped, std::bind_front(&Engine::record_drop, this)) {
  if (config.in_cluster()) {
    config.databases.set(1);
    keyspace.divide_into_slots();
  }
  read_clock();
  ticker_.start();
}

Engine::~Engine() = default;

void Engine::register_session(Session& session) {
  static constexpr Error kTooManyClients{"ERR max number of clients reached"};
  const bool full = std::ssize(sessions_) >= *config.maxclients;
  sessions_.emplace(session.id, &session);
  if (session.replays) return;  // Our own link to a primary is listed, but nobody may turn it away.
  const Status accepted = full ? kTooManyClients : hooks.session_opened(session);
  if (accepted.ok()) {
    ++stats.connections;
    return;
  }
  ++stats.rejected_connections;
  RespWriter(session.output.buffer()).error(accepted.error());
  session.close(Session::Closing::kAfterOutput);
}

void Engine::unregister_session(Session& session) {
  sessions_.erase(session.id);
  waiters_->forget(session);
  dispatcher.forget(session);
  hooks.session_closed(session);
}

Session* Engine::find_session(uint64_t id) const {
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : found->second;
}

void Engine::end_turn() {
  ++stats.loop_turns;
  if (const int64_t now_ns = clock.steady_ns(); scheduler.next_due_ns() <= now_ns) {
    read_clock();
    scheduler.run_due(now_ns);
  }
  if (waiters_->has_ready()) waiters_->serve_ready();
  upkeep_->plan();
  hooks.end_of_turn();
  journal.flush();
}

void Engine::tick() {
  ticker_.start(1000 / *config.hz);
  stats.note_memory(memory::used_bytes(), now());
  upkeep_->tidy();
  hooks.tick();
}

// The time of day and the steady clock keep their distance until somebody sets the first. Returns the time.
UnixMs Engine::check_for_clock_step(UnixMs unix_ms) {
  constexpr int64_t kSmallestStepUs = 10'000;
  if (journal.inside_unit()) return unix_ms;  // A command is running. The first reading after it will tell.
  // The thread may be descheduled between two readings, so they only give a range for the distance.
  const int64_t before_us = clock.steady_ns() / 1000;
  const int64_t unix_us = clock.unix_us();
  const int64_t after_us = clock.steady_ns() / 1000;
  const int64_t offset_us = std::clamp(clock_offset_us_, unix_us - after_us, unix_us - before_us);
  if (const int64_t step_us = offset_us - clock_offset_us_; std::abs(step_us) >= kSmallestStepUs) {
    clock_offset_us_ = offset_us;
    hooks.clock_stepped(step_us / 1000);
  }
  checked_for_step_at_ = unix_us / 1000;
  return checked_for_step_at_;
}

Status Engine::shut_down(const ShutdownOptions& options) {
  journal.flush();
  RK_TRY(hooks.before_shutdown(options));
  hooks.stop();
  return kOk;
}

void Engine::record_drop(int db, std::string_view key, const ExpiredParts& parts) {
  if (!journal.active()) return;
  if (parts.names.empty()) return journal.record(db, std::array<std::string_view, 2>{"DEL", key});
  std::vector<std::string_view> words = {parts.replay_command, key};
  words.insert(words.end(), parts.names.begin(), parts.names.end());
  journal.record(db, words);
}

}  // namespace rk
