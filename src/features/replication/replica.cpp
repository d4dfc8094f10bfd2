#include "features/replication/replica.hpp"

#include <algorithm>

#include "features/persistence/function_sources.hpp"
#include "features/persistence/snapshot/saving.hpp"
#include "features/replication/seconds.hpp"
#include "redkite/base/address.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

// More than a socket usually takes in one write.
constexpr int64_t kMostOutputBytes = int64_t{2} << 20;
// A snapshot runs this far ahead of even a healthy replica.
constexpr int64_t kSnapshotLeadBytes = int64_t{8} << 20;

}  // namespace

Replica::Replica(Engine& engine, Session& session, const History& history, uint64_t& sent_bytes)
    : session(session),
      engine_(engine),
      history_(history),
      sent_bytes_(sent_bytes),
      next_look_(engine.scheduler, [] {}) {}

void Replica::attach(Stage stage) {
  stage_ = stage;
  session.kind = ClientClass::kReplica;
  session.replies = Session::Replies::kOff;  // A reply would land in the middle of the stream.
  acknowledged_at_ns_ = alive_at_ns_ = engine_.clock.steady_ns();
}

void Replica::sync_fully(AskedBy command) {
  log::notice("Replica {} needs a full sync", session.peer.address);
  by_psync_ = command == AskedBy::kPsync;
  attach(Stage::kAwaitingSnapshot);
  if (greeting.content != Content::kAll) return send_keyless_snapshot();
  engine_.feature<Snapshots>().request(*this);
}

void Replica::send_keyless_snapshot() {
  std::vector<std::string> functions;
  if (greeting.content == Content::kFunctions) functions = engine_.feature<FunctionSources>().texts();
  start();
  write(keyless_rdb(std::move(functions)));
  finish();
}

void Replica::resume_at(int64_t offset) {
  log::notice("Replica {} resumes, {} bytes behind", session.peer.address, history_.offset() - offset);
  attach(Stage::kOnline);
  history_position_ = acknowledged_offset_ = offset;
  send(greeting.takes_new_id ? fmt::format("+CONTINUE {}\r\n", history_.id()) : "+CONTINUE\r\n");
}

void Replica::start() {
  stage_ = Stage::kReceivingSnapshot;
  if (greeting.wants_stream()) history_position_ = history_.offset();
  if (by_psync_) send(fmt::format("+FULLRESYNC {} {}\r\n", history_.id(), history_.offset()));
  if (!greeting.takes_end_mark) return;
  end_mark_ = History::new_id();
  send(fmt::format("$EOF:{}\r\n", end_mark_));
}

void Replica::write(std::string_view bytes) {
  snapshot_bytes_ += bytes.size();
  // Without an end mark, all of the snapshot has to wait for its length.
  if (end_mark_.empty() && unsent_snapshot_bytes() > kSnapshotLeadBytes / 2) divert_to_disk();
  if (spool_) {
    spool_->append(bytes);
  } else {
    snapshot_.append(bytes);
  }
}

size_t Replica::backlog_bytes() const {
  if (spool_) return spool_->unwritten_bytes();
  return end_mark_.empty() ? 0 : unsent_snapshot_bytes();
}

void Replica::divert_to_disk() {
  if (tried_disk_) return;
  tried_disk_ = true;
  const bool may_save = !engine_.config.save->empty() || *engine_.config.appendonly;
  const size_t copies = may_save ? 2 : 1;  // A save must still find its room.
  spool_ = Spool::open(engine_.feature<Disk>(), copies * memory::used_bytes());
  if (spool_) {
    log::notice("The rest of replica {}'s snapshot goes through the disk", session.peer.address);
  } else {
    log::warning("There is no room on disk for replica {}'s snapshot, so it waits in memory",
                 session.peer.address);
  }
}

void Replica::finish() {
  snapshot_complete_ = true;
  if (end_mark_.empty()) {
    send(fmt::format("${}\r\n", snapshot_bytes_));
  } else {
    write(end_mark_);
  }
}

bool Replica::feed() {
  const uint64_t sent_before = sent_bytes_;
  if (stage_ == Stage::kReceivingSnapshot) send_snapshot();
  if (stage_ == Stage::kOnline && history_position_) send_from(history_.backlog, *history_position_);
  enforce_limit();
  return sent_bytes_ != sent_before && session.output.size() >= output_target();
}

void Replica::send_snapshot() {
  try {
    if (spool_) refill_from_spool();
  } catch (const std::system_error& error) {
    return drop(error.what());
  }
  if (end_mark_.empty() && !snapshot_complete_) return;
  send_from(snapshot_, snapshot_position_);
  snapshot_.drop_before(snapshot_position_);
  if (!snapshot_complete_ || unsent_snapshot_bytes() > 0 || (spool_ && !spool_->empty())) return;

  log::notice("Replica {} has been sent a snapshot of {} bytes", session.peer.address, snapshot_.end());
  snapshot_ = BlockQueue(snapshot_position_);
  spool_.reset();
  stage_ = end_mark_.empty() ? Stage::kOnline : Stage::kAwaitingFirstAck;
  acknowledged_at_ns_ = alive_at_ns_ = engine_.clock.steady_ns();
  if (!greeting.wants_stream()) session.close(Session::Closing::kAfterOutput);
}

void Replica::refill_from_spool() {
  spool_->poll();
  if (spool_->empty() || unsent_snapshot_bytes() >= kMostOutputBytes) return;
  const bool fetched = spool_->read_some([this](std::string_view bytes) { snapshot_.append(bytes); });
  next_look_.start(fetched ? 0 : 1);
}

void Replica::send_from(const BlockQueue& queue, int64_t& position) {
  // A replica that is running a command of its own holds messages back, so its output would never fill.
  if (session.running) return;
  for (const size_t target = output_target(); position < queue.end() && session.output.size() < target;) {
    const std::string_view piece = queue.piece_at(position);
    send(piece);
    position += std::ssize(piece);
  }
}

void Replica::send(std::string_view bytes) {
  session.deliver(bytes);
  sent_bytes_ += bytes.size();
}

size_t Replica::output_target() const {
  const int64_t limit = engine_.config.client_output_buffer_limit->of(ClientClass::kReplica).hard_bytes;
  return limit == 0 ? kMostOutputBytes : std::clamp<int64_t>(limit / 4, 1, kMostOutputBytes);
}

// It is charged for the memory that only it holds on to: not for history that the backlog would keep anyway.
void Replica::enforce_limit() {
  const int64_t behind = history_.offset() - needs_history_from();
  size_t charged = std::max<int64_t>(unsent_snapshot_bytes() - kSnapshotLeadBytes, 0);
  if (behind > *engine_.config.repl_backlog_size)
    charged += behind + session.output.capacity() - session.output.size();
  session.output_queued_elsewhere = charged;
  session.enforce_output_limit();
}

void Replica::check_health() {
  const bool kept_waiting = !snapshot_complete_ && end_mark_.empty() && !is_online();
  if (kept_waiting) send("\n");

  // While it is sent a snapshot it shows life by reading, and afterwards by writing.
  const uint64_t traffic = is_online() ? session.bytes_in : session.bytes_out;
  const bool owes_nothing = is_online() ? !by_psync_ : session.output.empty();
  if (traffic_when_alive_ != traffic || owes_nothing) alive_at_ns_ = engine_.clock.steady_ns();
  traffic_when_alive_ = traffic;
  if (seconds_since(engine_.clock, alive_at_ns_) > *engine_.config.repl_timeout)
    drop("it has been silent for longer than repl-timeout");
}

void Replica::acknowledge(int64_t offset, std::optional<int64_t> synced_offset) {
  if (!is_online()) return;
  stage_ = Stage::kOnline;
  acknowledged_offset_ = std::max(acknowledged_offset_, offset);
  synced_offset_ = std::max(synced_offset_, synced_offset.value_or(-1));
  acknowledged_at_ns_ = engine_.clock.steady_ns();
}

int64_t Replica::lag_seconds() const {
  return is_online() ? seconds_since(engine_.clock, acknowledged_at_ns_) : 0;
}

size_t Replica::held_bytes() const {
  return snapshot_.held_bytes() + (spool_ ? spool_->unwritten_bytes() : 0) + session.output.capacity();
}

std::string Replica::ip() const {
  return greeting.ip.empty() ? std::string(host_of(session.peer.address)) : greeting.ip;
}

void Replica::drop(std::string_view reason) {
  log::warning("Dropping replica {}: {}", session.peer.address, reason);
  session.close();
}

}  // namespace rk
