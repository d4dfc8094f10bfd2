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
      background_(engine, RdbUse::kDumpFile,
                  {[this] { return begin(); }, [this] { note_success(); },
                   [this](std::string_view reason) { note_failure(reason); }}),
      saved_at_(engine.now()),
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
      on_loaded_(durability_.data_loaded, [this] { after_flush_.stop(); }),
      on_started_(durability_.started,
                  [this] {
                    changes_at_save_ = engine_.keyspace.change_count();
                    on_tick_.start();
                    on_flush_.start();
                  }),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {}

Path DumpFile::path() const { return std::filesystem::absolute(*engine_.config.dbfilename); }

bool DumpFile::save_now() {
  cancel();
  try {
    save_rdb_now(engine_, RdbUse::kDumpFile, begin());
  } catch (const std::system_error& error) {
    log::warning("Saving failed: {}", error.what());
    return false;
  }
  ++foreground_saves_;
  note_success();
  return true;
}

Path DumpFile::begin() {
  changes_at_begin_ = engine_.keyspace.change_count();
  return path();
}

void DumpFile::note_success() {
  log::notice("DB saved on disk");
  saved_at_ = engine_.clock.unix_us() / 1000;
  changes_at_save_ = changes_at_begin_;
  background_.failures_in_a_row = 0;
  on_admit_.stop();
}

void DumpFile::note_failure(std::string_view reason) {
  log::warning("Background saving failed: {}", reason);
  on_admit_.start();
}

void DumpFile::follow_rules() {
  const SaveRules& rules = *engine_.config.save;
  if (saving() || rules.empty()) return;
  // Whatever the rules say: writes are being refused, so changes may never reach their count.
  if (background_.failures_in_a_row > 0) {
    if (engine_.now() - background_.started_at >= kRetryMs) save_in_background();
    return;
  }
  const auto changes = static_cast<int64_t>(engine_.keyspace.change_count() - changes_at_save_);
  for (const SaveRule& rule : rules) {
    if (changes < rule.changes || (engine_.now() - saved_at_) / 1000 < rule.seconds) continue;
    log::notice("Saving, after {} changes in at least {} seconds", changes, rule.seconds);
    return save_in_background();
  }
}

// Or a crash would bring back what FLUSHALL removed.
void DumpFile::save_after_flush() {
  if (engine_.journal.inside_unit()) return;
  after_flush_.stop();
  std::error_code unreadable;
  if (!engine_.config.save->empty() && (saving() || exists(Path(*engine_.config.dbfilename), unreadable))) {
    save_now();
  }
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
  add("rdb_changes_since_last_save",
      durability_.loading ? 0 : engine_.keyspace.change_count() - changes_at_save_);
  add("rdb_bgsave_in_progress", saving());
  add("rdb_last_save_time", saved_at_ / 1000);
  add("rdb_last_bgsave_status", background_.failures_in_a_row == 0 ? "ok" : "err");
  add("rdb_last_bgsave_time_sec", background_.last_seconds);
  add("rdb_current_bgsave_time_sec", background_.running_seconds());
  info.add_counter(Info::kPersistence, "rdb_saves", background_.count + foreground_saves_);
  add("rdb_saves_consecutive_failures", background_.failures_in_a_row);
}

}  // namespace rk
