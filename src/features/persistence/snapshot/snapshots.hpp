// Point-in-time snapshots without fork, in slices between commands: `engine.feature<Snapshots>()`. One runs
// at a time, and the others wait their turn.
#pragma once

#include <deque>
#include <memory>
#include <string_view>

#include "features/persistence/durability.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class SnapshotBackpressure;
class SnapshotJob;

// Where a snapshot's RDB goes. Any of these calls may cancel this target or request another snapshot.
class SnapshotTarget {
 public:
  virtual RdbUse use() const = 0;
  // This is the moment that the snapshot shows. The journal has just been cut.
  virtual void start() = 0;
  // Must take all the bytes. Never called inside a command.
  virtual void write(std::string_view bytes) = 0;
  // Bytes taken and still in memory; polled. The walk pauses while there are a few megabytes, but keys that
  // are about to change keep coming.
  virtual size_t backlog_bytes() const = 0;
  // Writes may have to wait for a disk, but never for a replica. A target that does not go to a disk is given
  // bytes regardless once memory is short, and must be cancelled if its backlog grows too large.
  virtual bool goes_to_disk() const { return true; }
  // Memory is getting short, or a file has long been waiting its turn: go to a disk from now on, if possible.
  virtual void divert_to_disk() {}
  // Files only, before `finish`: the RDB's first bytes, now that its version is known.
  virtual void revise_header(std::string_view /*header*/) {}
  // One of these is the last call. Neither is called after `cancel`.
  virtual void finish() = 0;
  virtual void fail(std::string_view reason) = 0;

 protected:
  ~SnapshotTarget() = default;
};

class Snapshots {
 public:
  explicit Snapshots(Engine& engine);
  ~Snapshots();

  // It starts at the end of this turn or later. The target must live until it is finished or cancelled.
  void request(SnapshotTarget& target);
  // Returns whether the next request could start at once. Not inside a transaction, a script or an edit.
  bool start_now();
  // Does nothing if the target is neither waiting nor running.
  void cancel(SnapshotTarget& target);

  bool busy() const { return current_ != nullptr || !queue_.empty(); }

 private:
  struct Request {
    SnapshotTarget* target;
    int64_t made_at_ns;
  };

  void run_slice();
  bool advance();
  void pass_on_output();
  bool is_file_overdue() const;
  bool end_job();
  size_t held_bytes() const;
  void describe(Info& info) const;

  Engine& engine_;
  std::deque<Request> queue_;
  SnapshotTarget* current_ = nullptr;
  std::unique_ptr<SnapshotJob> job_;  // Outlives a cancelled `current_` until it has wound down.
  std::unique_ptr<SnapshotBackpressure> backpressure_;
  int64_t slice_ended_ns_ = 0;
  // The most that a snapshot has held at the start of a slice: the running one, and the last of each kind.
  size_t peak_bytes_ = 0;
  size_t last_rdb_peak_bytes_ = 0;
  size_t last_aof_peak_bytes_ = 0;
  Timer timer_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
