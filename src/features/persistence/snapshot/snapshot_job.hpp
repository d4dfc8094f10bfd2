// One snapshot under way: a walk over the keys that feeds an RDB writer, a short step at a time.
#pragma once

#include <array>
#include <memory>

#include "features/persistence/snapshot/spool.hpp"
#include "redkite/keyspace/snapshot_walk.hpp"
#include "redkite/rdb/file_writer.hpp"

namespace rk {

class SnapshotJob final : private SnapshotWalk::Sink {
 public:
  // About what a step writes.
  static constexpr size_t kStepBytes = size_t{128} * 1024;
  // Whether the RDB's first bytes can be revised at the end. If not, a look over the keys finds its version.
  enum class Header { kRevisable, kFinal };

  SnapshotJob(Keyspace& keyspace, const Disk& disk, rdb::FileWriter::Plan plan, Header header);

  // While it has, drain the writer; otherwise step.
  bool has_output() const { return finished_ || (!previewing_ && writer.ready_bytes() >= kStepBytes); }
  // These three return false if they have nothing to do, or have to wait for the disk. They throw
  // std::system_error if what was put on disk is lost.
  bool step();
  // While a large value holds up the output, these move what waits behind it to disk.
  bool spill_records();
  bool spill_value();
  // Call for each slice. It throws as those do.
  void poll_spools();

  // Ends the job. Returns false until it has cleared its marks and let go of its values; call it again then.
  bool wind_down();

  // Encoded bytes that are still in memory.
  size_t encoded_bytes() const;
  // The size of all that it has been given, in steps or early. It measures work done.
  uint64_t taken_bytes() const { return taken_bytes_; }
  size_t total_keys() const { return total_keys_; }
  size_t saved_keys() const { return saved_keys_; }

  rdb::FileWriter writer;

 private:
  enum Spilled { kRecords, kValues };

  bool take(int db, const Entry& entry, UnixMs deadline) override;
  Spool* spool_for(Spilled what);
  bool bring_back_or_finish();

  const Keyspace& keyspace_;
  const Disk& disk_;
  SnapshotWalk walk_;
  std::array<std::unique_ptr<Spool>, 2> spools_;
  bool can_spill_ = true;
  bool previewing_;
  bool finished_ = false;
  uint64_t taken_bytes_ = 0;
  uint64_t step_ends_at_bytes_ = 0;
  size_t total_keys_ = 0;
  size_t saved_keys_ = 0;
};

}  // namespace rk
