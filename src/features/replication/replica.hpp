// One replica of this server, from its first REPLCONF on. It lives in its session's `state`.
//
// It is sent a snapshot, unless it can resume, and then the history from where that left it. Both wait in
// blocks and enter the session's output only as the socket takes them.
#pragma once

#include <optional>
#include <string>

#include "features/persistence/snapshot/snapshots.hpp"
#include "features/persistence/snapshot/spool.hpp"
#include "features/replication/history.hpp"

namespace rk {

class Replica final : public SnapshotTarget {
 public:
  enum class Stage {
    kGreeting,
    kAwaitingSnapshot,
    kReceivingSnapshot,
    // A snapshot of unknown length ends in a mark, which the replica spots only if nothing follows it yet.
    kAwaitingFirstAck,
    kOnline,
  };

  // Of its snapshot.
  enum class Content { kAll, kFunctions, kNothing };

  // What REPLCONF has said.
  struct Greeting {
    // The stream means nothing without the keys that it changes.
    bool wants_stream() const { return !declines_stream && content == Content::kAll; }

    std::string ip;
    int64_t port = 0;
    bool takes_end_mark = false;
    bool takes_new_id = false;
    bool declines_stream = false;
    Content content = Content::kAll;
  };

  Replica(Engine& engine, Session& session, const History& history, uint64_t& sent_bytes);

  enum class AskedBy { kSync, kPsync };
  // Answer SYNC or PSYNC. After SYNC a replica hears no offsets and need not acknowledge.
  void sync_fully(AskedBy command);
  void resume_at(int64_t offset);

  // These two may close the session. `feed` returns whether it has filled the output, so that more may wait.
  bool feed();
  void check_health();

  void acknowledge(int64_t offset, std::optional<int64_t> synced_offset);

  Stage stage() const { return stage_; }
  bool is_online() const { return stage_ >= Stage::kAwaitingFirstAck; }
  // Negative until it has said.
  int64_t acknowledged_offset() const { return acknowledged_offset_; }
  int64_t synced_offset() const { return synced_offset_; }
  int64_t lag_seconds() const;
  // The history from here on has yet to enter its output.
  int64_t needs_history_from() const { return history_position_.value_or(history_.offset()); }
  size_t held_bytes() const;
  std::string ip() const;

  Session& session;
  Greeting greeting;

 private:
  RdbUse use() const override { return RdbUse::kReplica; }
  void start() override;
  void write(std::string_view bytes) override;
  size_t backlog_bytes() const override;
  bool goes_to_disk() const override { return spool_ != nullptr; }
  void divert_to_disk() override;
  void finish() override;
  void fail(std::string_view reason) override { drop(reason); }

  void attach(Stage stage);
  void send_keyless_snapshot();
  void send(std::string_view bytes);
  void send_from(const BlockQueue& queue, int64_t& position);
  void send_snapshot();
  void refill_from_spool();
  int64_t unsent_snapshot_bytes() const { return snapshot_.end() - snapshot_position_; }
  size_t output_target() const;
  void enforce_limit();
  void drop(std::string_view reason);

  Engine& engine_;
  const History& history_;
  uint64_t& sent_bytes_;
  Stage stage_ = Stage::kGreeting;
  bool by_psync_ = true;

  BlockQueue snapshot_;
  int64_t snapshot_position_ = 0;
  std::unique_ptr<Spool> spool_;  // What follows `snapshot_`, if the snapshot could not wait.
  bool tried_disk_ = false;
  Timer next_look_;  // Makes a loop turn happen while the spool fetches.
  uint64_t snapshot_bytes_ = 0;
  bool snapshot_complete_ = false;
  std::string end_mark_;  // Without one the length goes first, so nothing is sent until it is complete.
  std::optional<int64_t> history_position_;

  int64_t acknowledged_offset_ = -1;
  int64_t synced_offset_ = -1;
  int64_t acknowledged_at_ns_ = 0;
  int64_t alive_at_ns_ = 0;
  uint64_t traffic_when_alive_ = 0;
};

}  // namespace rk
