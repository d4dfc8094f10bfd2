// The replicas of this server, and the stream that they are sent. On a primary that stream is the journal; on
// a replica it is its own primary's, byte for byte, so that offsets mean the same all along a chain.
//
// Until the first replica comes, nothing listens to the journal.
#pragma once

#include <set>
#include <vector>

#include "features/replication/replica.hpp"
#include "features/replication/write_pause.hpp"

namespace rk {

class Replicas {
 public:
  struct Stats {
    uint64_t full_syncs = 0;
    uint64_t resumed = 0;
    uint64_t failed_to_resume = 0;
    uint64_t sent_bytes = 0;
  };

  Replicas(Engine& engine, History& history);

  enum class Source { kOwnWrites, kPrimary };
  // Chooses whether the journal is the stream. Not inside a transaction that has written.
  void stream_from(Source source);
  // Adds whole units to the history.
  void pass_on(std::string_view bytes);

  // The session's part as a replica, which it need not have become yet.
  Replica& of(Session& session);
  void sync(Session& session);
  // `offset` is that of the last byte that it has.
  void psync(Session& session, std::string_view id, int64_t offset);
  void acknowledge(Session& session, int64_t offset, std::optional<int64_t> synced_offset);
  // They come back by themselves, and so learn of a new ID.
  void drop_all();

  // For WAIT. `retry_on_ack` runs the session's blocked WAIT again after each acknowledgement.
  int64_t count_acknowledged(int64_t journal_offset) const;
  void retry_on_ack(const Session& session);
  // Puts the request in the stream, even during a WritePause. Only between commands.
  void request_ack_now();
  int64_t count_healthy() const;
  // Serves replicas and readers until all have the whole stream, or `shutdown-timeout` has passed.
  void let_catch_up();

  const std::vector<Replica*>& all() const { return all_; }
  size_t held_bytes() const;

  Stats stats;

 private:
  Replica& add(Session& session);
  void forget(Session& session);
  void listen();
  void feed();
  bool may_add_to_stream() const { return sends_own_writes_ && pauses_.value == 0; }
  void end_turn();
  void each_second();
  void request_ack(int64_t journal_offset);
  int64_t count_reached(int64_t (Replica::*reached)() const, int64_t journal_offset) const;

  Engine& engine_;
  History& history_;
  const WritePause::Count& pauses_;
  std::vector<Replica*> all_;  // Feeding or checking one may remove it, so those loops run backwards.
  bool sends_own_writes_ = true;
  int64_t journal_heard_until_ = 0;
  int64_t seconds_since_ping_ = 0;
  int64_t seconds_alone_ = 0;

  std::set<uint64_t> waiting_sessions_;
  int64_t ack_requested_at_ = -1;  // In the journal.
  bool ack_wanted_ = false;
  bool ack_arrived_ = false;

  Timer each_second_;
  Timer next_turn_;
  Subscription<&Journal::flushed> on_journal_;
  Subscription<&Hooks::end_of_turn> on_end_of_turn_;
  Subscription<&Hooks::session_closed> on_close_;
};

}  // namespace rk
