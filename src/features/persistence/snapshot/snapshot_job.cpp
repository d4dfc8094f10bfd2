#include "features/persistence/snapshot/snapshot_job.hpp"

#include "features/persistence/key_use.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

constexpr size_t kMostHeldBackBytes = size_t{1} << 20;
constexpr size_t kMostUnwrittenValueBytes = size_t{1} << 20;

}  // namespace

SnapshotJob::SnapshotJob(Keyspace& keyspace, const Disk& disk, rdb::FileWriter::Plan plan, Header header)
    : writer(std::move(plan)),
      keyspace_(keyspace),
      disk_(disk),
      walk_(keyspace, *this),
      previewing_(header == Header::kFinal) {
  total_keys_ = keyspace.total_key_count();
}

bool SnapshotJob::step() {
  if (previewing_) {
    // A key that changes meanwhile reaches the writer at once, so none escapes.
    previewing_ = walk_.preview([this](const Entry& entry) { writer.raise_version_for(entry); });
  } else if (writer.has_unwritten_values()) {
    writer.write_some();
  } else if (!walk_.done()) {
    step_ends_at_bytes_ = taken_bytes_ + kStepBytes;
    walk_.step();
  } else {
    return writer.is_inside_value_aside() ? spill_value() : bring_back_or_finish();
  }
  return true;
}

bool SnapshotJob::take(int db, const Entry& entry, UnixMs deadline) {
  // Freezing is quick at any size, and so counts for no more than a step.
  const size_t box_bytes = std::min(entry.box_bytes(), kStepBytes);
  taken_bytes_ += entry.total_size() + box_bytes;
  ++saved_keys_;
  writer.add_in_slices(entry, {db, deadline, use_of(keyspace_, entry)});
  return taken_bytes_ < step_ends_at_bytes_;
}

void SnapshotJob::poll_spools() {
  for (const auto& spool : spools_) {
    if (spool != nullptr) spool->poll();
  }
}

bool SnapshotJob::spill_records() {
  Spool* spool = writer.held_back_bytes() > kMostHeldBackBytes ? spool_for(kRecords) : nullptr;
  if (spool != nullptr) writer.set_records_aside([spool](std::string_view bytes) { spool->append(bytes); });
  return spool != nullptr;
}

bool SnapshotJob::spill_value() {
  Spool* spool = writer.has_value_to_set_aside() ? spool_for(kValues) : nullptr;
  if (spool == nullptr || spool->unwritten_bytes() > kMostUnwrittenValueBytes) return false;
  writer.set_value_aside([spool](std::string_view bytes) { spool->append(bytes); });
  return true;
}

Spool* SnapshotJob::spool_for(Spilled what) {
  if (spools_[what] == nullptr && can_spill_) {
    spools_[what] = Spool::open(disk_, 2 * memory::used_bytes());  // The file itself needs its room too.
    can_spill_ = spools_[what] != nullptr;
    if (!can_spill_)
      log::warning("The snapshot has no room on disk for old values, so writes may have to wait");
  }
  return spools_[what].get();
}

bool SnapshotJob::bring_back_or_finish() {
  for (const auto& spool : spools_) {
    if (spool != nullptr && !spool->empty())
      return spool->read_some([this](std::string_view bytes) { writer.bring_back(bytes); });
  }
  writer.finish();
  finished_ = true;
  return true;
}

bool SnapshotJob::wind_down() {
  constexpr int kStepsAtOnce = 16;
  walk_.abandon();
  for (int steps = 0; steps < kStepsAtOnce && !walk_.done(); ++steps) walk_.step();
  const auto has_values = [this] { return writer.has_unwritten_values() || writer.is_inside_value_aside(); };
  for (int steps = 0; steps < kStepsAtOnce / 4 && has_values(); ++steps) writer.discard_some();
  return walk_.done() && !has_values();
}

size_t SnapshotJob::encoded_bytes() const {
  size_t bytes = writer.held_bytes();
  for (const auto& spool : spools_) bytes += spool != nullptr ? spool->unwritten_bytes() : 0;
  return bytes;
}

}  // namespace rk
