#include "features/persistence/aof/aof_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "features/persistence/dump_file.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"

namespace rk {

Status refuse_for_aof(const Call& call, std::error_code error) {
  if (!needs_disk(call)) return kOk;
  return fail("MISCONF Errors writing to the AOF file: {}", error.message());
}

AofLog::AofLog(Engine& engine)
    : engine_(engine),
      durability_(engine.feature<Durability>()),
      poller_(engine.scheduler, [this] { tick(); }),
      on_journal_(
          engine.journal.flushed, [this](std::string_view bytes) { append(bytes); }, Initially::kStopped),
      on_tick_(
          engine.hooks.tick, [this] { tick(); }, Initially::kStopped),
      on_admit_(
          engine.guards.failed_aof,
          [this](Call& call) { return refuse_for_aof(call, write_error_ ? write_error_ : sync_error_); },
          Initially::kStopped) {}

AofLog::~AofLog() { release_file(); }

void AofLog::switch_to(std::unique_ptr<File> file) {
  RK_CHECK(unwritten_.empty());
  release_file();
  if (!is_open()) received_offset_ = written_offset_ = synced_offset_ = engine_.journal.offset();
  file_ = std::move(file);
  size_ = reserved_size_ = file_->size();
  stamped_second_ = 0;
  on_journal_.start();
  on_tick_.start();
}

void AofLog::release_file() {
  worker_.wait_until_idle();
  // Cutting a file to its own size gives back the room reserved beyond it.
  if (file_ != nullptr && reserved_size_ > size_) std::ignore = ftruncate(file_->fd(), size_);
}

void AofLog::flush_and_sync() {
  if (!is_open()) return;
  engine_.journal.flush();
  write({});
  if (unwritten_.empty() && !needs_rewrite() && synced_offset_ < written_offset_) sync();
  publish_state();
  if (!unwritten_.empty()) throw std::system_error(write_error_, "cannot write " + file_->path().string());
}

void AofLog::close() {
  release_file();
  file_.reset();
  unwritten_.release();
  syncing_offset_.reset();
  write_error_ = sync_error_ = {};
  in_manifest_ = false;
  poller_.cancel();
  on_journal_.stop();
  on_tick_.stop();
  publish_state();
}

void AofLog::mark_in_manifest() {
  RK_CHECK(is_open());
  in_manifest_ = true;
  sync_error_ = {};
  flush_and_sync();
}

void AofLog::sync_soon() {
  sync_wanted_ = true;
  if (is_open() && !poller_.running()) poller_.start();
}

void AofLog::append(std::string_view bytes) {
  const Config& config = engine_.config;
  const int64_t second = engine_.now() / 1000;
  if (*config.aof_timestamp_enabled && stamped_second_ != second) {
    stamped_second_ = second;
    unwritten_.append(fmt::format("#TS:{}\r\n", second));
  }
  received_offset_ += std::ssize(bytes);
  const int64_t start_ns = engine_.clock.steady_ns();
  write(bytes);
  engine_.hooks.stalled("aof-write", engine_.clock.steady_ns() - start_ns);
  if (*config.appendfsync == AppendFsync::kAlways && may_sync()) sync();
  publish_state();
}

// Writes what was left over, and then `bytes`.
void AofLog::write(std::string_view bytes) {
  std::error_code error;
  try {
    while (!unwritten_.empty()) unwritten_.consume(write_some(unwritten_.view()));
    unwritten_.release();
    while (!bytes.empty()) bytes.remove_prefix(write_some(bytes));
    written_offset_ = received_offset_;
    error = reserve_room();
  } catch (const std::system_error& failure) {
    unwritten_.append(bytes);
    error = failure.code();
  }
  if (error && !write_error_) {
    log::warning("Refusing writes: cannot write {}: {}", file_->path().string(), error.message());
  }
  if (!error && write_error_) log::notice("The AOF can be written again");
  write_error_ = error;
}

size_t AofLog::write_some(std::string_view bytes) {
  const size_t count = file_->write_some(bytes);
  size_ += count;
  return count;
}

std::error_code AofLog::reserve_room() {
  constexpr uint64_t kLeastBytes = uint64_t{256} * 1024;
  if (reserved_size_ >= size_ + kLeastBytes) return {};
  for (const uint64_t bytes : {16 * kLeastBytes, kLeastBytes}) {
    // A file system that cannot reserve shows its end only when a write fails.
    if (fallocate(file_->fd(), FALLOC_FL_KEEP_SIZE, size_, bytes) == 0 ||
        (errno != ENOSPC && errno != EDQUOT)) {
      reserved_size_ = size_ + bytes;
      return {};
    }
  }
  return {errno, std::generic_category()};
}

bool AofLog::may_sync() const {
  if (needs_rewrite() || synced_offset_ == written_offset_) return false;
  return !*engine_.config.no_appendfsync_on_rewrite || !engine_.feature<Snapshots>().busy();
}

void AofLog::sync() {
  // The kernel reports a failure only once, and perhaps to the helper thread.
  worker_.wait_until_idle();
  collect_background_sync();
  const int64_t start_ns = engine_.clock.steady_ns();
  const int outcome = engine_.feature<Disk>().sync(file_->fd()) == 0 ? 0 : errno;
  note_sync(written_offset_, {outcome, std::generic_category()});
  engine_.hooks.stalled("aof-fsync-always", engine_.clock.steady_ns() - start_ns);
}

void AofLog::start_background_sync() {
  syncing_offset_ = written_offset_;
  sync_started_ns_ = engine_.clock.steady_ns();
  background_outcome_ = -1;
  worker_.post([this, &disk = engine_.feature<Disk>(), fd = file_->fd()] {
    background_outcome_ = disk.sync(fd) == 0 ? 0 : errno;
  });
}

void AofLog::collect_background_sync() {
  constexpr int64_t kSlowSyncNs = 2'000'000'000;
  if (!is_syncing() || background_outcome_ < 0) return;
  if (engine_.clock.steady_ns() - sync_started_ns_ > kSlowSyncNs) ++slow_sync_count_;
  note_sync(*std::exchange(syncing_offset_, std::nullopt), {background_outcome_, std::generic_category()});
}

void AofLog::note_sync(int64_t offset, std::error_code error) {
  if (error) {
    log::warning("Refusing writes until the AOF is rewritten: cannot sync {}: {}", file_->path().string(),
                 error.message());
    sync_error_ = error;
  }
  if (!sync_error_) synced_offset_ = offset;
}

void AofLog::tick() {
  // A little under a second, since ticks come only so often.
  constexpr int64_t kSyncIntervalNs = 900'000'000;
  const AppendFsync policy = *engine_.config.appendfsync;
  collect_background_sync();
  if (write_error_) write({});
  if (!is_syncing() && policy != AppendFsync::kNo && may_sync()) {
    if (policy == AppendFsync::kAlways) {
      sync();
    } else if (sync_wanted_ || engine_.clock.steady_ns() - sync_started_ns_ >= kSyncIntervalNs) {
      sync_wanted_ = false;
      start_background_sync();
    }
  }
  if (is_syncing()) poller_.start(1);
  publish_state();
}

void AofLog::publish_state() {
  const bool awaits_sync = sync_error_ && *engine_.config.appendfsync == AppendFsync::kAlways;
  int64_t& allowed_until = engine_.journal.replies_allowed_until;
  allowed_until = unwritten_.empty() ? INT64_MAX : written_offset_;
  if (awaits_sync) allowed_until = synced_offset_;
  on_admit_.listen(is_failing());
  durability_.unwritten_bytes = unwritten_.size();
  const int64_t synced = in_manifest_ ? synced_offset_ : -1;
  if (durability_.synced_offset == synced) return;
  durability_.synced_offset = synced;
  durability_.synced();
}

}  // namespace rk
