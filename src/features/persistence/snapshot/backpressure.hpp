// Bounds the memory of a running snapshot, by making writes wait. The server may use the largest of
// `maxmemory`, its data at the snapshot's start and its data now, plus an allowance. What is above that base
// is the excess: old values, and encoded bytes that have yet to leave.
//
//   excess   0 ------------- half the allowance ------------- the allowance ------->
//                               what waits goes to disk             writes wait too
#pragma once

#include <unordered_set>

#include "redkite/engine/engine.hpp"

namespace rk {

class SnapshotJob;

class SnapshotBackpressure {
 public:
  SnapshotBackpressure(Engine& engine, const SnapshotJob& job);
  // Lets the writes go on.
  ~SnapshotBackpressure();

  bool is_tight() const { return excess_bytes() > allowance_bytes() / 2; }
  bool is_exceeded() const { return excess_bytes() > allowance_bytes(); }
  // Call after each slice of the job.
  void resume_writers_if_room();
  // Whether the writes since then have had as much saved early as one turn may.
  bool is_turn_spent() const;

 private:
  size_t base_bytes() const;
  size_t allowance_bytes() const;
  size_t excess_bytes() const;
  bool must_wait(const Call& call);

  Engine& engine_;
  const SnapshotJob& job_;
  size_t data_bytes_at_start_;
  uint64_t taken_bytes_at_last_slice_ = 0;
  // By session ID. Each one that has waited gets a write in, or a bulk load would starve the others.
  std::unordered_set<uint64_t> waiting_;
  std::unordered_set<uint64_t> owed_a_write_;
  Subscription<&Guards::postpone> on_command_;
};

}  // namespace rk
