#include "features/persistence/aof/aof.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "features/persistence/snapshot/saving.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/info.hpp"

namespace rk {

namespace fs = std::filesystem;

Aof::Aof(Engine& engine)
    : engine_(engine),
      disk_(engine.feature<Disk>()),
      stem_(*engine.config.appendfilename),
      log_(engine),
      rewrite_(engine, RdbUse::kAofBase,
               {[this] { return begin_rewrite(); }, [this] { commit_rewrite(); },
                [this](std::string_view reason) { note_failure(reason); }}),
      on_tick_(engine.hooks.tick, [this] { tick(); }),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {
  engine.config.appendonly.on_change([this] { follow_setting(); });
}

void Aof::read_manifest() {
  folder_ = fs::absolute(*engine_.config.appenddirname);
  manifest_ = exists(manifest_path()) ? Manifest::read(disk_, manifest_path()) : Manifest();
}

std::vector<Path> Aof::find_files() {
  if (state_ != State::kOn) read_manifest();
  std::vector<Path> files = manifest_.files_in(folder_);
  // Redis 6 keeps a single file beside the folder. Redis 7 lists it before it has moved it in.
  const Path single = folder_.parent_path() / stem_;
  if (files.empty() && exists(single)) return {single};
  if (!files.empty() && files[0].filename() == stem_ && !exists(files[0]) && exists(single))
    files[0] = single;
  if (files.empty()) refuse_orphaned_files();
  return files;
}

// Starting without them would overwrite them. A draft shows that their AOF was never finished.
void Aof::refuse_orphaned_files() const {
  if (!is_directory(folder_) || exists(Manifest::draft_path(manifest_path()))) return;
  for (const auto& file : fs::directory_iterator(folder_)) {
    if (!file.path().filename().string().starts_with(stem_) || file.file_size() == 0) continue;
    throw std::runtime_error(
        fmt::format("{} is missing, so nothing says how to load {}. Restore it, or move the "
                    "folder away to start without the AOF",
                    manifest_path().string(), file.path().string()));
  }
}

void Aof::create_folder() {
  if (create_directory(folder_)) sync_folder(disk_, folder_.parent_path());
  if (exists(manifest_path())) return;
  const File draft(disk_, Manifest::draft_path(manifest_path()), O_WRONLY | O_CREAT);
  sync_folder(disk_, folder_);
}

void Aof::take_over(bool loaded) {
  state_ = State::kOff;
  if (!*engine_.config.appendonly) return;
  if (loaded) return resume();
  state_ = State::kAwaitingBase;
  flush_and_sync();
}

void Aof::adopt_single_file() {
  log::notice("Moving {} into {}", stem_, folder_.string());
  create_folder();
  manifest_.base = {stem_, 1};
  manifest_.write(disk_, manifest_path());
  File(disk_, folder_.parent_path() / stem_, O_RDONLY).publish_as(folder_ / stem_);
}

void Aof::resume() {
  if (find_files().front().parent_path() != folder_) adopt_single_file();
  engine_.journal.cut();
  if (manifest_.increments.empty()) {
    add_increment();
  } else {
    increment_ = manifest_.increments.back();
    auto file = std::make_unique<File>(disk_, folder_ / increment_->name, O_WRONLY | O_APPEND);
    file->sync();
    // Without Redis's note of the replication offset at this file's end, which our writes would make false.
    manifest_.write(disk_, manifest_path());
    log_.switch_to(std::move(file));
  }
  state_ = State::kOn;
  log_.mark_in_manifest();
  remove_history();
  measure();
  base_bytes_ = earlier_bytes_ + log_.size();
}

void Aof::add_increment() {
  Manifest longer = manifest_;
  const Manifest::Part& part = longer.increments.emplace_back(manifest_.next_increment(stem_));
  auto file = std::make_unique<File>(disk_, folder_ / part.name, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC);
  if (state_ != State::kAwaitingBase) {
    sync_folder(disk_, folder_);
    longer.write(disk_, manifest_path());
    manifest_ = longer;
  }
  increment_ = part;
  log_.switch_to(std::move(file));
}

void Aof::flush_and_sync() {
  if (state_ != State::kAwaitingBase) log_.flush_and_sync();
  if (state_ != State::kAwaitingBase && !log_.needs_rewrite()) return;
  cancel_rewrite();
  engine_.journal.cut();
  save_rdb_now(engine_, RdbUse::kAofBase, begin_rewrite());
  commit_rewrite();
}

void Aof::cancel_rewrite() {
  rewrite_.cancel();
  if (state_ == State::kAwaitingBase) log_.close();
}

void Aof::follow_setting() {
  const bool on = *engine_.config.appendonly;
  if (state_ == State::kUnstarted || on == (state_ != State::kOff)) return;
  try {
    log_.flush_and_sync();
  } catch (const std::system_error& error) {
    log::warning("The AOF lacks the last writes: {}", error.what());
  }
  state_ = on ? State::kAwaitingBase : State::kOff;
  rewrite_.cancel();
  log_.close();
  if (on) rewrite();
  engine_.feature<Durability>().synced();  // WAITAOF must look again.
}

void Aof::start_afresh() {
  if (state_ != State::kOn && state_ != State::kAwaitingBase) return;
  state_ = State::kAwaitingBase;
  cancel_rewrite();
  rewrite();
}

Path Aof::begin_rewrite() {
  if (state_ == State::kOn) {
    // A gap in the middle of the files would be damage, so the old increment is synced before the next
    // exists.
    log_.flush_and_sync();
    if (log_.size() > 0) add_increment();
    measure();
  } else {
    read_manifest();
    create_folder();
    if (state_ == State::kAwaitingBase) add_increment();
  }
  return folder_ / manifest_.next_base(stem_).name;
}

void Aof::commit_rewrite() {
  Manifest fresh{.base = manifest_.next_base(stem_), .history = manifest_.history};
  if (log_.is_open()) fresh.increments = {*increment_};
  if (state_ == State::kAwaitingBase) log_.flush_and_sync();
  if (manifest_.base) fresh.history.push_back(*manifest_.base);
  for (const Manifest::Part& part : manifest_.increments) {
    if (!log_.is_open() || part.name != increment_->name) fresh.history.push_back(part);
  }
  // After a failure either manifest may be on disk. Later ones must list the new base, which is whole, or a
  // new attempt would overwrite it.
  manifest_ = fresh;
  manifest_.write(disk_, manifest_path());
  remove_history();
  measure();
  base_bytes_ = earlier_bytes_ + log_.size();
  log::notice("Background AOF rewrite finished successfully");
  if (!log_.is_open()) return;
  state_ = State::kOn;
  log_.mark_in_manifest();
}

void Aof::note_failure(std::string_view reason) {
  log::warning("Rewriting the AOF failed: {}", reason);
  cancel_rewrite();
}

void Aof::remove_history() {
  for (const Manifest::Part& part : std::exchange(manifest_.history, {})) {
    // The name goes now, as a later file may take it. The slow part, freeing its blocks, waits for the close.
    const Path path = folder_ / part.name;
    const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    unlink(path.c_str());
    if (fd >= 0) remover_.post([fd] { close(fd); });
  }
}

void Aof::measure() {
  earlier_bytes_ = 0;
  for (const Path& file : manifest_.files_in(folder_)) {
    if (!log_.is_open() || file.filename() != increment_->name) earlier_bytes_ += file_size(file);
  }
}

bool Aof::is_rewrite_due() const {
  const uint64_t failures = std::min<uint64_t>(rewrite_.failures_in_a_row, 6);
  if (failures > 0 && engine_.now() - rewrite_.started_at < int64_t{500} << failures) return false;
  if (state_ == State::kAwaitingBase || log_.needs_rewrite()) return true;
  const Config& config = engine_.config;
  const uint64_t size = earlier_bytes_ + log_.size();
  return state_ == State::kOn && !log_.is_failing() && *config.auto_aof_rewrite_percentage != 0 &&
         size > static_cast<uint64_t>(*config.auto_aof_rewrite_min_size) &&
         size * 100 / std::max<uint64_t>(base_bytes_, 1) >=
             100 + static_cast<uint64_t>(*config.auto_aof_rewrite_percentage);
}

void Aof::tick() {
  if (is_rewriting() || !is_rewrite_due()) return;
  // A rewrite starts with a sync on the loop's thread, for which one in the background leaves little to do.
  if (!std::exchange(syncing_before_rewrite_, true)) return log_.sync_soon();
  if (log_.is_syncing()) return;
  syncing_before_rewrite_ = false;
  rewrite();
}

void Aof::describe(Info& info) const {
  const auto add = [&info](std::string_view name, const auto& value) {
    info.add(Info::kPersistence, name, value);
  };
  add("aof_enabled", *engine_.config.appendonly);
  add("aof_rewrite_in_progress", rewrite_.running());
  add("aof_rewrite_scheduled", !rewrite_.running() && (rewrite_.active() || state_ == State::kAwaitingBase));
  add("aof_last_rewrite_time_sec", rewrite_.last_seconds);
  add("aof_current_rewrite_time_sec", rewrite_.running_seconds());
  add("aof_last_bgrewrite_status", rewrite_.failures_in_a_row == 0 ? "ok" : "err");
  info.add_counter(Info::kPersistence, "aof_rewrites", rewrite_.count);
  add("aof_rewrites_consecutive_failures", rewrite_.failures_in_a_row);
  add("aof_last_write_status", log_.is_failing() ? "err" : "ok");
  if (!*engine_.config.appendonly) return;
  add("aof_current_size", earlier_bytes_ + log_.size());
  add("aof_base_size", base_bytes_);
  add("aof_buffer_length", log_.unwritten_bytes());
  add("aof_pending_bio_fsync", log_.is_syncing());
}

}  // namespace rk
