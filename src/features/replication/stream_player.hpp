// Applies a primary's stream. Only whole units count: a transaction that has half arrived reaches neither the
// offset, the AOF nor our own replicas, so the link may break at any byte.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "features/replication/replicas.hpp"

namespace rk {

class StreamPlayer {
 public:
  // Makes the session the primary's.
  StreamPlayer(Engine& engine, Session& session, History& history, Replicas& replicas);

  // Takes whole units off `input`. It stops at a command that fails and describes it; the data then no longer
  // follows the primary's.
  std::optional<std::string> play(Buffer& input);
  // While it is, the data is ahead of the history's offset.
  bool is_playing() const { return playing_; }

  void request_ack() { ack_requested_ = true; }
  void send_ack();

 private:
  struct Unit {
    size_t start = 0;
    std::string last_command;
  };
  struct Mark {
    int64_t journal_offset;
    int64_t stream_offset;
  };

  Unit last_unit(std::string_view ran) const;
  void stop_at_error();
  void commit(std::string_view units);
  void mark_journal();
  bool advance_synced_offset();

  Engine& engine_;
  Session& session_;
  History& history_;
  Replicas& replicas_;
  size_t queued_bytes_ = 0;  // Of the input: an open transaction, which the session holds.
  bool playing_ = false;
  bool ack_requested_ = false;
  std::deque<Mark> unsynced_;
  int64_t synced_offset_ = -1;
  Subscription<&Hooks::after_command> on_command_;
  Subscription<&Durability::synced> on_synced_;
};

}  // namespace rk
