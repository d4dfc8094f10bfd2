#include "features/replication/snapshot_download.hpp"

#include <algorithm>

#include "features/persistence/lifecycle.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/memory/memory.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk {
namespace {

constexpr std::string_view kMarkPrefix = "$EOF:";
constexpr size_t kMarkLength = 40;

constexpr size_t kMostBacklogBytes = size_t{4} << 20;
constexpr size_t kMostBufferedValueBytes = size_t{4} << 20;
constexpr size_t kSliceBytes = size_t{1} << 20;
// Without `maxmemory`, this much old data may stay beside the new.
constexpr size_t kSmallDataBytes = size_t{64} << 20;

std::string_view mark_in(std::string_view line) {
  const bool marked = line.starts_with(kMarkPrefix) && line.size() == kMarkPrefix.size() + kMarkLength;
  return marked ? line.substr(kMarkPrefix.size()) : "";
}

int64_t length_in(std::string_view line) {
  const int64_t length = line.starts_with('$') ? to_integer(line.substr(1)).value_or(0) : 0;
  if (length <= 0) throw rdb::FormatError("it is announced as " + quote(line));
  return length;
}

bool has_keys(const Keyspace& keyspace) {
  for (int db = 0; db < keyspace.database_count(); ++db) {
    if (keyspace.key_count(db) > 0) return true;
  }
  return false;
}

bool keeps_file(const Config& config) {
  return !*config.rdb_del_sync_files || !config.save->empty() || *config.appendonly;
}

}  // namespace

SnapshotDownload::SnapshotDownload(Engine& engine, std::string_view line, DiskUse disk_use,
                                   std::function<void()> before_replacing)
    : engine_(engine),
      before_replacing_(std::move(before_replacing)),
      end_mark_(mark_in(line)),
      total_bytes_(end_mark_.empty() ? length_in(line) : 0),
      old_data_bytes_(has_keys(engine.keyspace) ? memory::data_bytes() : 0) {
  load_.emplace(engine, RdbUse::kReplica, total_bytes_);
  if (!engine.feature<Lifecycle>().is_serving()) return;  // An engine that has not started touches no file.
  const DisklessLoad mode = *engine.config.repl_diskless_load;
  const bool is_empty = old_data_bytes_ == 0;
  if (mode != DisklessLoad::kDisabled && (mode != DisklessLoad::kOnEmptyDb || is_empty)) {
    saves_afterwards_ = !engine.config.save->empty();
    if (mode == DisklessLoad::kFlushdb) drop_old_data();
  } else if (disk_use == DiskUse::kBySettings && (keeps_file(engine.config) || !is_empty)) {
    open_file();
  }
}

void SnapshotDownload::open_file() {
  try {
    file_.emplace(engine_.feature<Disk>(), engine_.feature<OwnFiles>().claim_dump());
  } catch (const std::runtime_error& error) {
    go_on_without_file(error.what());
  }
}

void SnapshotDownload::go_on_without_file(const std::string& reason) {
  if (load_->discards_keys() || rest_at_) throw DiskFailure(reason);
  log::warning(
      "Taking the primary's snapshot in memory alone, beside any old data: {}. "
      "`repl-diskless-load flushdb` would free the old data first",
      reason);
  file_.reset();
}

// The new data is expected to be as large as the old.
bool SnapshotDownload::has_room_for_both() const {
  if (old_data_bytes_ == 0) return true;
  const auto limit = static_cast<size_t>(*engine_.config.maxmemory);
  if (limit == 0) return old_data_bytes_ <= kSmallDataBytes;
  return std::max(2 * old_data_bytes_, memory::used_bytes()) <= limit - limit / 16;
}

void SnapshotDownload::keep_within_memory() {
  if (load_->discards_keys() || has_room_for_both()) return;
  log::notice("The primary's snapshot will be loaded from disk, in place of the old data");
  load_->discard_keys();
}

SnapshotDownload::Next SnapshotDownload::step(Buffer& input) {
  switch (stage_) {
    case Stage::kReceiving:
      return receive(input);
    case Stage::kSyncingFile:
      return await_file();
    case Stage::kReadingRest:
      return read_rest();
    case Stage::kFreeingOldData:
      return await_free_memory();
    case Stage::kLoadingFile:
      break;
  }
  return load_file();
}

SnapshotDownload::Next SnapshotDownload::receive(Buffer& input) {
  if (file_) file_->poll();
  if (file_ && file_->failure() != nullptr) go_on_without_file(*file_->failure());
  if (file_ && file_->backlog_bytes() > kMostBacklogBytes) return Next::kAfterPause;

  // What could be the start of the mark stays in the input.
  const size_t count = end_mark_.empty() ? std::min<size_t>(input.size(), total_bytes_ - read_bytes_)
                                         : input.size() - std::min(input.size(), kMarkLength);
  take(input.view().substr(0, count));
  input.consume(count);
  if (end_mark_.empty() ? read_bytes_ < total_bytes_ : input.view() != end_mark_) return Next::kMoreInput;

  input.consume(end_mark_.size());
  if (file_) file_->sync();
  if (!rest_at_) load_->end_input();
  stage_ = Stage::kSyncingFile;
  return await_file();
}

void SnapshotDownload::take(std::string_view bytes) {
  read_bytes_ += std::ssize(bytes);
  if (!file_) return load_->feed(bytes);
  file_->write(bytes);
  if (rest_at_) return;
  keep_within_memory();
  load_->feed(bytes);
  if (load_->unread_bytes() <= kMostBufferedValueBytes) return;
  rest_at_ = read_bytes_ - load_->unread_bytes();
  load_->drop_unread();
}

SnapshotDownload::Next SnapshotDownload::await_file() {
  if (file_ && !file_->poll()) return Next::kAfterPause;
  if (file_ && file_->failure() != nullptr) go_on_without_file(*file_->failure());
  if (!rest_at_) return replace_data();
  try {
    rest_.emplace(engine_.feature<Disk>(), file_->file().path());
  } catch (const std::system_error& error) {
    throw DiskFailure(error.what());
  }
  stage_ = Stage::kReadingRest;
  return Next::kNextTurn;
}

SnapshotDownload::Next SnapshotDownload::read_rest() {
  keep_within_memory();
  rest_->forget_before(*rest_at_);
  *rest_at_ += load_->read_some(rest_->bytes().substr(*rest_at_), kSliceBytes);
  if (!load_->done()) return Next::kNextTurn;
  rest_.reset();
  rest_at_.reset();
  return replace_data();
}

SnapshotDownload::Next SnapshotDownload::replace_data() {
  if (file_ && keeps_file(engine_.config)) {
    try {
      engine_.feature<DumpFile>().replace_with(file_->file());
      has_committed_ = true;
    } catch (const std::runtime_error& error) {
      // The file may have taken the old one's place by now. Under either name it is whole.
      log::warning("The primary's snapshot may not be safely on disk: {}", error.what());
    }
  }
  if (load_->discards_keys()) {
    load_.reset();
    drop_old_data();
    stage_ = Stage::kFreeingOldData;
    return Next::kNextTurn;
  }
  if (!loading_) before_replacing_();
  loaded_keys_ = load_->loaded_keys();
  load_->install();
  return finish();
}

void SnapshotDownload::drop_old_data() {
  before_replacing_();
  loading_.emplace(engine_);
  engine_.feature<DumpFile>().cancel();
  engine_.feature<Aof>().start_afresh();
  engine_.keyspace.flush(kAllDatabases);
}

SnapshotDownload::Next SnapshotDownload::await_free_memory() {
  if (garbage::collect_some()) return Next::kNextTurn;
  try {
    file_load_.emplace(engine_, std::vector{file_->file().path()}, RdbUse::kReplica);
  } catch (const std::system_error& error) {
    throw DiskFailure(error.what());
  }
  stage_ = Stage::kLoadingFile;
  return Next::kNextTurn;
}

SnapshotDownload::Next SnapshotDownload::load_file() {
  try {
    if (file_load_->step()) return Next::kNextTurn;
  } catch (const std::runtime_error& error) {
    throw rdb::FormatError(error.what());
  }
  loaded_keys_ = file_load_->loaded_keys;
  return finish();
}

SnapshotDownload::Next SnapshotDownload::finish() {
  DumpFile& dump_file = engine_.feature<DumpFile>();
  if (has_committed_) dump_file.note_loaded();
  if (saves_afterwards_) {
    dump_file.cancel();
    dump_file.save_in_background();
  }
  return Next::kDone;
}

}  // namespace rk
