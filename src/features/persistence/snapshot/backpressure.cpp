#include "features/persistence/snapshot/backpressure.hpp"

#include <algorithm>

#include "features/persistence/snapshot/snapshot_job.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr size_t kSmallestAllowanceBytes = size_t{8} << 20;
// A write encodes its key's old value on the spot, so a pipeline of them is cut short for the others' sake.
constexpr size_t kMostBytesSentAheadPerTurn = size_t{512} * 1024;

}  // namespace

SnapshotBackpressure::SnapshotBackpressure(Engine& engine, const SnapshotJob& job)
    : engine_(engine),
      job_(job),
      data_bytes_at_start_(memory::data_bytes()),
      on_command_(engine.guards.postpone, [this](const Call& call, bool& postponed) {
        if (must_wait(call)) postponed = true;
      }) {}

SnapshotBackpressure::~SnapshotBackpressure() {
  if (!waiting_.empty()) engine_.dispatcher.resume_postponed();
}

size_t SnapshotBackpressure::base_bytes() const {
  return std::max(
      {static_cast<size_t>(*engine_.config.maxmemory), data_bytes_at_start_, memory::data_bytes()});
}

size_t SnapshotBackpressure::allowance_bytes() const {
  return std::max(kSmallestAllowanceBytes, base_bytes() / 16);
}

size_t SnapshotBackpressure::excess_bytes() const {
  // Other buffers have bounds of their own.
  const size_t total = memory::used_bytes() + job_.encoded_bytes();
  return total - std::min(total, base_bytes() + memory::transient_bytes(memory::Transient::kBuffers));
}

bool SnapshotBackpressure::is_turn_spent() const {
  return job_.taken_bytes() - taken_bytes_at_last_slice_ > kMostBytesSentAheadPerTurn;
}

bool SnapshotBackpressure::must_wait(const Call& call) {
  if ((call.flags() & (kWrite | kMayReplicate)) == 0) return false;
  if (!owed_a_write_.empty() && owed_a_write_.erase(call.session().id) > 0) return false;
  if (!is_turn_spent() && !is_exceeded()) return false;
  waiting_.insert(call.session().id);
  return true;
}

void SnapshotBackpressure::resume_writers_if_room() {
  taken_bytes_at_last_slice_ = job_.taken_bytes();
  if (waiting_.empty() || is_exceeded()) return;
  owed_a_write_ = std::exchange(waiting_, {});
  engine_.dispatcher.resume_postponed();
}

}  // namespace rk
