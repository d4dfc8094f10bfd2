#include "features/persistence/aof/aof.hpp"

#include <fcntl.h>

#include "features/persistence/snapshot/saving.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

bool is_lack_of_room(const std::system_error& error) {
  const int number = error.code().value();
  return number == ENOSPC || number == EDQUOT || number == EFBIG;
}

}  // namespace

Aof::Aof(Engine& engine)
    : engine_(engine),
      disk_(engine.feature<Disk>()),
      own_files_(engine.feature<OwnFiles>()),
      folder_(own_files_.aof_folder()),
      log_(engine),
      rewrite_(engine, RdbUse::kAofBase,
               {[this] { return begin_rewrite(); }, [this] { commit_rewrite(); },
                [this](std::string_view reason) { note_failure(reason); }}),
      on_admit_(
          engine.guards.failed_aof, [this](Call& call) { return refuse_for_aof(call, start_error_); },
          Initially::kStopped),
      on_tick_(engine.hooks.tick, [this] { tick(); }),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {
  engine.config.appendonly.on_change([this] { follow_setting(); });
}

std::vector<Path> Aof::find_files() {
  if (state_ == State::kOn) return folder_.files_to_load();
  AofFolder idle = own_files_.aof_folder();
  idle.read_manifest();
  return idle.files_to_load();
}

void Aof::take_over(const StartChoice& loaded) {
  RK_CHECK(state_ == State::kUnstarted);
  state_ = State::kOff;
  folder_ = own_files_.aof_folder();
  is_newest_ = loaded.source != StartChoice::Source::kDump && folder_.has_data();
  if (loaded.includes_dump) notes_.holds_dump = fingerprint_of({own_files_.dump_path()});
  if (loaded.includes_aof) {
    included_files_ = folder_.fingerprint();
    changes_when_idle_ = engine_.keyspace.change_count();
  }
  if (!*engine_.config.appendonly) return;
  try {
    if (loaded.source == StartChoice::Source::kAof) return resume();
    state_ = State::kAwaitingBase;
    flush_and_sync();
  } catch (const std::system_error& error) {
    if (!is_lack_of_room(error)) throw;
    log::warning("Refusing writes until there is room for the AOF: {}", error.what());
    go_idle(State::kAwaitingBase);
    start_error_ = error.code();
    on_admit_.start();
  }
}

void Aof::resume() {
  has_written_ = true;
  folder_.read_manifest();
  folder_.adopt_single_file();
  folder_.remove_history();
  engine_.journal.cut();
  if (folder_.manifest.increments.empty()) {
    add_increment();
  } else {
    increment_ = folder_.manifest.increments.back();
    auto file = std::make_unique<File>(disk_, folder_.path() / increment_->name, O_WRONLY | O_APPEND);
    file->sync();
    log_.switch_to(std::move(file));
  }
  state_ = State::kOn;
  // This also drops Redis's note of the replication offset at the file's end, which our writes would make
  // false.
  update_manifest();
  log_.mark_in_manifest();
  measure();
  base_bytes_ = earlier_bytes_ + log_.size();
}

// No data rests on the notes, so a failure stops nothing.
void Aof::update_manifest() {
  try {
    if (state_ != State::kOn) {
      if (folder_.fingerprint() != included_files_) return;
      folder_.read_manifest();
    }
    Manifest next = folder_.manifest;
    next.notes = notes_;
    if (!next.files_in(folder_.path()).empty()) folder_.write_manifest(next);
    manifest_is_behind_ = false;
  } catch (const std::runtime_error& error) {
    if (!manifest_is_behind_) log::warning("Cannot update the AOF's manifest: {}", error.what());
    manifest_is_behind_ = true;
  }
}

void Aof::add_increment() {
  const std::vector<Path> earlier = folder_.manifest.files_in(folder_.path());
  Manifest longer = folder_.manifest;
  const Manifest::Part part = longer.increments.emplace_back(longer.next_increment(folder_.stem()));
  auto file =
      std::make_unique<File>(disk_, folder_.path() / part.name, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC);
  if (!earlier.empty()) copy_permissions(earlier.back(), file->path());
  if (state_ != State::kAwaitingBase) {
    sync_folder(disk_, folder_.path());
    folder_.write_manifest(longer);
  }
  increment_ = part;
  log_.switch_to(std::move(file));
}

void Aof::flush_and_sync() {
  if (start_error_) return;  // No client has written since the start.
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

void Aof::go_idle(State state) {
  RK_CHECK(state == State::kOff || state == State::kAwaitingBase);
  const bool was_on = state_ == State::kOn;
  state_ = state;
  rewrite_.cancel();
  log_.close();
  if (!was_on) return;
  included_files_ = folder_.fingerprint();
  changes_when_idle_ = engine_.keyspace.change_count();
  is_newest_ = true;
}

void Aof::follow_setting() {
  const bool on = *engine_.config.appendonly;
  if (state_ == State::kUnstarted || on == is_wanted()) return;
  try {
    log_.flush_and_sync();
  } catch (const std::system_error& error) {
    log::warning("The AOF lacks the last writes: {}", error.what());
  }
  go_idle(on ? State::kAwaitingBase : State::kOff);
  start_error_ = {};
  on_admit_.stop();
  if (on && !engine_.feature<Durability>().loading) rewrite();
  engine_.feature<Durability>().synced();  // WAITAOF must look again.
}

void Aof::start_afresh() {
  if (!is_wanted()) return rewrite_.cancel();
  go_idle(State::kAwaitingBase);
  if (!engine_.feature<Durability>().loading) rewrite();
}

void Aof::retire_files(std::string dump_fingerprint) {
  notes_.holds_dump = std::move(dump_fingerprint);
  go_idle(is_wanted() ? State::kAwaitingBase : State::kOff);
  own_files_.with_aof_claimed(folder_, [this] {
    if (may_be_anothers() || folder_.is_being_written()) return;
    if (is_wanted() && folder_.fingerprint() == included_files_) return folder_.remove();
    folder_.set_aside();
  });
  included_files_.clear();
  is_newest_ = false;
}

std::string Aof::note_dump_begun() {
  dump_is_newer_ = state_ != State::kOn || log_.is_failing();
  // Its base would be older than this snapshot, which cannot name files that are yet to come.
  if (state_ == State::kOff && rewrite_.running()) {
    rewrite_.cancel();
    rewrite();
  }
  // A primary's data does not follow from those files.
  if (*engine_.config.replicaof && may_be_anothers()) return "";
  return state_ == State::kOn ? folder_.fingerprint() : own_files_.aof_folder().fingerprint();
}

void Aof::note_dump_saved(std::string fingerprint) {
  notes_.holds_dump = std::move(fingerprint);
  if (dump_is_newer_) {
    is_newest_ = false;
  } else {
    own_files_.with_aof_claimed(folder_, [this] { update_manifest(); });
  }
}

bool Aof::is_idle_and_newest() const {
  return (state_ != State::kOn && is_newest_) || (state_ == State::kOff && rewrite_.running());
}

void Aof::mark_if_outdated() {
  if (state_ != State::kOff || !is_newest_ || notes_.outdated || !engine_.config.save->empty()) return;
  if (!changes_when_idle_ || engine_.keyspace.change_count() == *changes_when_idle_) return;
  notes_.outdated = true;
  own_files_.with_aof_claimed(folder_, [this] { update_manifest(); });
}

Path Aof::begin_rewrite() {
  if (state_ == State::kOn) {
    // A gap in the middle of the files would be damage, so the old increment is synced before the next
    // exists.
    log_.flush_and_sync();
    if (log_.size() > 0) add_increment();
    measure();
  } else {
    folder_ = own_files_.claim_aof();
    if (folder_.fingerprint() != included_files_) folder_.set_aside();
    folder_.read_manifest();
    folder_.create();
    if (state_ == State::kAwaitingBase) add_increment();
    changes_when_idle_ = engine_.keyspace.change_count();
  }
  return folder_.path() / folder_.manifest.next_base(folder_.stem()).name;
}

void Aof::commit_rewrite() {
  has_written_ = true;
  const Manifest& old = folder_.manifest;
  notes_.outdated = false;
  Manifest fresh{.base = old.next_base(folder_.stem()), .history = old.history, .notes = notes_};
  if (log_.is_open()) fresh.increments = {*increment_};
  if (state_ == State::kAwaitingBase) log_.flush_and_sync();
  if (old.base) fresh.history.push_back(*old.base);
  for (const Manifest::Part& part : old.increments) {
    if (!log_.is_open() || part.name != increment_->name) fresh.history.push_back(part);
  }
  folder_.switch_to(fresh);
  measure();
  base_bytes_ = earlier_bytes_ + log_.size();
  is_newest_ = true;
  dump_is_newer_ = false;
  log::notice("Background AOF rewrite finished successfully");
  if (!log_.is_open()) {
    included_files_ = folder_.fingerprint();
    return;
  }
  state_ = State::kOn;
  start_error_ = {};
  on_admit_.stop();
  log_.mark_in_manifest();
}

void Aof::note_failure(std::string_view reason) {
  log::warning("Rewriting the AOF failed: {}", reason);
  cancel_rewrite();
}

void Aof::measure() {
  earlier_bytes_ = 0;
  for (const Path& file : folder_.manifest.files_in(folder_.path())) {
    if (!log_.is_open() || file.filename() != increment_->name) earlier_bytes_ += file_size(file);
  }
}

bool Aof::is_rewrite_due() const {
  const uint64_t failures = std::min<uint64_t>(rewrite_.failures_in_a_row, 6);
  if (failures > 0 && rewrite_.ms_since_start() < int64_t{500} << failures) return false;
  if (state_ == State::kAwaitingBase || log_.needs_rewrite()) return true;
  const Config& config = engine_.config;
  const uint64_t size = earlier_bytes_ + log_.size();
  return state_ == State::kOn && !log_.is_failing() && *config.auto_aof_rewrite_percentage != 0 &&
         size > static_cast<uint64_t>(*config.auto_aof_rewrite_min_size) &&
         size * 100 / std::max<uint64_t>(base_bytes_, 1) >=
             100 + static_cast<uint64_t>(*config.auto_aof_rewrite_percentage);
}

void Aof::tick() {
  if (engine_.feature<Durability>().loading) return;
  mark_if_outdated();
  if (manifest_is_behind_ && state_ == State::kOn && !log_.is_failing()) update_manifest();
  if (is_rewriting() || !is_rewrite_due()) return;
  // A rewrite starts with a sync on the loop's thread, for which one in the background leaves little to do.
  if (!syncing_before_rewrite_) {
    syncing_before_rewrite_ = true;
    return log_.sync_soon();
  }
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
  const bool is_scheduled = !rewrite_.running() && (rewrite_.active() || state_ == State::kAwaitingBase);
  add("aof_rewrite_scheduled", is_scheduled);
  add("aof_last_rewrite_time_sec", rewrite_.last_seconds);
  add("aof_current_rewrite_time_sec", rewrite_.running_seconds());
  add("aof_last_bgrewrite_status", rewrite_.failures_in_a_row == 0 ? "ok" : "err");
  info.add_counter(Info::kPersistence, "aof_rewrites", rewrite_.count);
  add("aof_rewrites_consecutive_failures", rewrite_.failures_in_a_row);
  add("aof_last_write_status", log_.is_failing() || start_error_ ? "err" : "ok");
  info.add(Info::kMemory, "mem_aof_buffer", log_.unwritten_bytes());
  if (!*engine_.config.appendonly) return;
  add("aof_pending_rewrite", is_scheduled);
  info.add_counter(Info::kPersistence, "aof_delayed_fsync", log_.slow_sync_count());
  add("aof_current_size", earlier_bytes_ + log_.size());
  add("aof_base_size", base_bytes_);
  add("aof_buffer_length", log_.unwritten_bytes());
  add("aof_pending_bio_fsync", log_.is_syncing());
}

}  // namespace rk
