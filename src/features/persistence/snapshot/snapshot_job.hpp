// One snapshot under way: a walk over the keys that feeds an RDB writer, a short step at a time.
#pragma once

#include "redkite/keyspace/snapshot_walk.hpp"
#include "redkite/rdb/file_writer.hpp"

namespace rk {

class SnapshotJob final : private SnapshotWalk::Sink {
 public:
  // About what a step writes.
  static constexpr size_t kStepBytes = size_t{128} * 1024;

  // With `header_is_final`, a look over the keys finds the RDB's version before any bytes go.
  SnapshotJob(Keyspace& keyspace, rdb::FileWriter::Plan plan, bool header_is_final);

  // While it has, drain the writer; otherwise step.
  bool has_output() const { return finished_ || (!previewing_ && writer.ready_bytes() >= kStepBytes); }
  void step();
  // Ends the run. Gives the walk, if it still has marks to clear.
  std::unique_ptr<SnapshotWalk> abandon();

  size_t total_keys() const { return total_keys_; }
  size_t saved_keys() const { return saved_keys_; }

  rdb::FileWriter writer;

 private:
  void take(int db, const Entry& entry) override;
  void borrow(int db, const Entry& entry) override;
  void preserve(const Entry& entry, size_t offset, size_t count) override {
    writer.copy_borrowed_part(entry, offset, count);
  }
  void recall(const Entry& entry) override { writer.copy_borrowed(entry); }
  void preview_some();
  void walk_some();

  const Keyspace& keyspace_;
  std::unique_ptr<SnapshotWalk> walk_;
  bool previewing_;
  bool finished_ = false;
  size_t step_keys_ = 8;
  size_t total_keys_ = 0;
  size_t saved_keys_ = 0;
};

}  // namespace rk
