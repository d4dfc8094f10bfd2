#include "features/persistence/snapshot/snapshot_job.hpp"

#include <algorithm>

#include "features/persistence/key_use.hpp"

namespace rk {

SnapshotJob::SnapshotJob(Keyspace& keyspace, rdb::FileWriter::Plan plan, bool header_is_final)
    : writer(std::move(plan)),
      keyspace_(keyspace),
      walk_(std::make_unique<SnapshotWalk>(keyspace, static_cast<Sink&>(*this))),
      previewing_(header_is_final) {
  for (int db = 0; db < keyspace.database_count(); ++db) total_keys_ += keyspace.table(db).size();
}

void SnapshotJob::step() {
  if (previewing_) return preview_some();
  if (writer.has_unwritten_values()) return writer.write_some();
  if (walk_) return walk_some();
  writer.finish();
  finished_ = true;
}

std::unique_ptr<SnapshotWalk> SnapshotJob::abandon() {
  if (walk_) walk_->abandon();
  return std::move(walk_);
}

void SnapshotJob::take(int db, const Entry& entry) {
  ++saved_keys_;
  writer.add_in_slices(db, entry, use_of(keyspace_, entry));
}

void SnapshotJob::borrow(int db, const Entry& entry) {
  ++saved_keys_;
  writer.borrow_string(db, entry, use_of(keyspace_, entry));
}

// A key that changes meanwhile reaches the writer at once, so none escapes.
void SnapshotJob::preview_some() {
  constexpr size_t kKeys = 8192;
  previewing_ = walk_->preview(kKeys, [this](const Entry& entry) { writer.raise_version_for(entry); });
}

// Values may be of any size, so the last step's bytes decide how many keys the next one takes.
void SnapshotJob::walk_some() {
  constexpr size_t kMostKeys = 2048;
  const size_t bytes_before = writer.ready_bytes();
  if (!walk_->step(step_keys_)) walk_.reset();
  const size_t fitting = step_keys_ * kStepBytes / (writer.ready_bytes() - bytes_before + 1);
  step_keys_ = std::clamp<size_t>(fitting, 1, std::min(2 * step_keys_, kMostKeys));
}

}  // namespace rk
