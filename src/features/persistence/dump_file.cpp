#include "features/persistence/dump_file.hpp"

#include "features/persistence/snapshot/saving.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

constexpr int64_t kRetryMs = 5000;

constexpr Error kCannotSave{
    "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. "
    "Commands that may modify the data set are disabled, because this instance is configured to report "
    "errors during writes if RDB snapshotting fails (stop-writes-on-bgsave-error option). Please check the "
    "Redis logs for details about the RDB error."};

}  // namespace

bool needs_disk(const Call& call) {
  return (call.flags() & kWrite) != 0 || (call.command().flags & kHealthCheck) != 0;
}

DumpFile::DumpFile(Engine& engine)
    : engine_(engine),
      durability_(engine.feature<Durability>()),
      own_files_(engine.feature<OwnFiles>()),
      aof_(engine.feature<Aof>()),
      background_(engine, RdbUse::kDumpFile,
                  {[this] { return begin(); }, [this] { note_success(); },
                   [this](std::string_view reason) { note_failure(reason); }}),
      saved_at_(engine.now()),
      saved_at_ns_(engine.clock.steady_ns()),
      on_tick_(
          engine.hooks.tick, [this] { follow_rules(); }, Initially::kStopped),
      on_admit_(
          engine.guards.failed_save, [this](Call& call) { return admit(call); }, Initially::kStopped),
      after_flush_(
          engine.hooks.after_command, [this] { save_after_flush(); }, Initially::kStopped),
      on_flush_(
          engine.keyspace.signals.before_flush,
          [this](int db) {
            if (db == kAllDatabases && !durability_.loading) after_flush_.start();
          },
          Initially::kStopped),
      on_aux_(durability_.save_aux, [this](RdbUse use, rdb::AuxFields& fields) { add_aux(use, fields); }),
      on_loaded_(durability_.data_loaded, [this] { after_flush_.stop(); }),
      on_started_(durability_.started,
                  [this] {
                    changes_at_save_ = engine_.keyspace.change_count();
                    on_tick_.start();
                    on_flush_.start();
                  }),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {}

bool DumpFile::save_now() {
  cancel();
  try {
    save_rdb_now(engine_, RdbUse::kDumpFile, begin());
  } catch (const std::runtime_error& error) {
    log::warning("Saving failed: {}", error.what());
    return false;
  }
  ++foreground_saves_;
  note_success();
  return true;
}

Path DumpFile::begin() {
  changes_at_begin_ = engine_.keyspace.change_count();
  destination_ = own_files_.claim_dump();
  set_aside_unless_included(destination_);
  return destination_;
}

void DumpFile::set_aside_unless_included(const Path& path) {
  if (!included_.contains(path) && is_regular_file(path)) {
    const Path kept = name_for_unloaded(path);
    // A second name leaves the file in place, should the save fail. Not every file system has them.
    std::error_code no_link;
    create_hard_link(path, kept, no_link);
    if (no_link) rename(path, kept);
    log::warning("Keeping {} as {}, since its data was not loaded", path.string(), kept.string());
  }
  included_.insert(path);
}

void DumpFile::add_aux(RdbUse use, rdb::AuxFields& fields) {
  if (use != RdbUse::kDumpFile) return;
  if (std::string aof = aof_.note_dump_begun(); !aof.empty())
    fields.emplace_back(kHoldsAofField, std::move(aof));
}

void DumpFile::replace_with(Replacement& file) {
  cancel();  // A save of the old data must not land afterwards.
  destination_ = file.destination();
  set_aside_unless_included(destination_);
  file.commit();
  aof_.retire_files(fingerprint_of({destination_}));
}

void DumpFile::note_success() {
  log::notice("DB saved on disk");
  aof_.note_dump_saved(fingerprint_of({destination_}));
  note_saved(changes_at_begin_);
}

void DumpFile::note_loaded() { note_saved(engine_.keyspace.change_count()); }

void DumpFile::note_saved(uint64_t change_count) {
  saved_at_ = engine_.clock.unix_us() / 1000;
  saved_at_ns_ = engine_.clock.steady_ns();
  changes_at_save_ = change_count;
  background_.failures_in_a_row = 0;
  on_admit_.stop();
}

void DumpFile::note_failure(std::string_view reason) {
  log::warning("Background saving failed: {}", reason);
  on_admit_.start();
}

void DumpFile::follow_rules() {
  const SaveRules& rules = *engine_.config.save;
  if (saving() || rules.empty() || durability_.loading || aof_.is_rewriting()) return;
  // Whatever the rules say: writes are being refused, so changes may never reach their count.
  if (background_.failures_in_a_row > 0) {
    if (background_.ms_since_start() >= kRetryMs) save_in_background();
    return;
  }
  const auto changes = static_cast<int64_t>(unsaved_changes());
  const int64_t seconds = (engine_.clock.steady_ns() - saved_at_ns_) / 1'000'000'000;
  for (const SaveRule& rule : rules) {
    if (changes < rule.changes || seconds < rule.seconds) continue;
    log::notice("Saving, after {} changes in at least {} seconds", changes, rule.seconds);
    return save_in_background();
  }
}

// Or a crash would bring back what FLUSHALL removed.
void DumpFile::save_after_flush() {
  if (engine_.journal.inside_unit()) return;
  after_flush_.stop();
  const bool has_snapshot = !engine_.config.save->empty() && (saving() || is_present(path()));
  if (has_snapshot || aof_.is_idle_and_newest()) save_now();
}

Status DumpFile::admit(const Call& call) const {
  const Config& config = engine_.config;
  const bool stops = *config.stop_writes_on_bgsave_error && !config.save->empty() && needs_disk(call);
  return stops ? Status(kCannotSave) : kOk;
}

void DumpFile::describe(Info& info) const {
  const auto add = [&info](std::string_view name, const auto& value) {
    info.add(Info::kPersistence, name, value);
  };
  add("rdb_changes_since_last_save", durability_.loading ? 0 : unsaved_changes());
  add("rdb_bgsave_in_progress", saving());
  add("rdb_last_save_time", saved_at_ / 1000);
  add("rdb_last_bgsave_status", background_.failures_in_a_row == 0 ? "ok" : "err");
  add("rdb_last_bgsave_time_sec", background_.last_seconds);
  add("rdb_current_bgsave_time_sec", background_.running_seconds());
  info.add_counter(Info::kPersistence, "rdb_saves", background_.count + foreground_saves_);
  add("rdb_saves_consecutive_failures", background_.failures_in_a_row);
}

}  // namespace rk
