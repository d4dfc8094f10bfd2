#include "features/persistence/lifecycle.hpp"

#include <fcntl.h>

#include "features/persistence/parts.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

constexpr Error kCannotStop{"ERR Errors trying to SHUTDOWN. Check logs."};

enum class Tail { kCutOff, kSkip };

// There may be acknowledged writes among them.
void set_aside_damaged_bytes(const Disk& disk, const DataLoad::TornTail& tail) {
  const Path kept = name_for_unloaded(tail.file);
  Replacement copy(disk, kept);
  copy.write(MappedFile(disk, tail.file).bytes().substr(tail.offset));
  copy.commit();
  log::warning("The damaged end of {} has been copied to {}", tail.file.string(), kept.string());
}

void handle_torn_tail(Engine& engine, const DataLoad::TornTail& tail, Tail action) {
  const std::string name = tail.file.string();
  if (!tail.is_damaged && !*engine.config.aof_load_truncated) {
    throw std::runtime_error(fmt::format(
        "{}: offset {}: it ends inside a command or transaction; `aof-load-truncated yes` would cut that off",
        name, tail.offset));
  }
  const std::string_view fault =
      tail.is_damaged ? "has a damaged end" : "ends inside a command or transaction";
  if (action == Tail::kSkip) return log::warning("{} {}. Skipping its last {} bytes", name, fault, tail.size);
  if (tail.is_damaged) set_aside_damaged_bytes(engine.feature<Disk>(), tail);
  log::warning("{} {}. Truncating it at offset {}, which drops {} bytes", name, fault, tail.offset,
               tail.size);
  File file(engine.feature<Disk>(), tail.file, O_WRONLY);
  file.truncate(tail.offset);
  file.sync();
}

}  // namespace

Lifecycle::Lifecycle(Engine& engine)
    : engine_(engine),
      durability_(engine.feature<Durability>()),
      dump_file_(engine.feature<DumpFile>()),
      aof_(engine.feature<Aof>()),
      timer_(engine.scheduler, [this] { load_slice(); }),
      on_start_(engine.hooks.start, [this] { start(); }),
      on_shutdown_(engine.hooks.before_shutdown,
                   [this](const ShutdownOptions& options) { return prepare_to_stop(options); }),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {}

void Lifecycle::start() {
  keep_functions_without_lua(engine_);
  OwnFiles::Sources sources = engine_.feature<OwnFiles>().choose_names();
  borrowed_ = sources.borrowed;
  choice_ = choose_source(engine_.config, sources.dump, sources.aof);
  std::vector<Path> files;
  if (choice_.source == StartChoice::Source::kDump) files = {sources.dump};
  if (choice_.source == StartChoice::Source::kAof) {
    sources.aof.read_manifest();
    files = sources.aof.files_to_load();
  }
  for (const Path& file : files) log::notice("Loading {}", file.string());
  load_.emplace(engine_, std::move(files),
                choice_.source == StartChoice::Source::kAof ? RdbUse::kAofBase : RdbUse::kDumpFile);
  timer_.start();
}

void Lifecycle::load_slice() {
  constexpr uint64_t kSliceBytes = uint64_t{2} << 20;
  constexpr int64_t kMsBetweenLogLines = 2000;
  bool more = true;
  for (const uint64_t stop = load_->done_bytes() + kSliceBytes; more && load_->done_bytes() < stop;) {
    more = load_->step();
  }
  engine_.read_clock();
  if (!more) return start_serving();
  durability_.loading_progress(load_->done_bytes(), load_->total_bytes);
  if (load_->elapsed_ms() - progress_logged_at_ms_ >= kMsBetweenLogLines) {
    log::notice("Loaded {} of {} MB", load_->done_bytes() >> 20, load_->total_bytes >> 20);
    progress_logged_at_ms_ = load_->elapsed_ms();
  }
  timer_.start();
}

void Lifecycle::start_serving() {
  finish_load(*load_);
  if (load_->total_bytes > 0) {
    log::notice("DB loaded from disk: {} bytes in {} ms", load_->total_bytes, load_->elapsed_ms());
  }
  Replacement::remove_abandoned(dump_file_.path().parent_path(), *engine_.config.dbfilename);
  Replacement::remove_abandoned(*engine_.config.appenddirname, *engine_.config.appendfilename);
  if (borrowed_) choice_ = {};  // None of this server's own files has been loaded.
  if (choice_.includes_dump) dump_file_.note_included();
  aof_.take_over(choice_);
  load_.reset();
  serving_ = true;
  durability_.started();
}

void Lifecycle::finish_load(const DataLoad& load) {
  const bool will_append = *engine_.config.appendonly && (serving_ || !borrowed_);
  if (load.torn_tail) handle_torn_tail(engine_, *load.torn_tail, will_append ? Tail::kCutOff : Tail::kSkip);
  loaded_keys_ = load.loaded_keys;
  expired_keys_ = load.expired_keys;
}

void Lifecycle::reload(std::vector<Path> files, RdbUse use) {
  if (durability_.loading) throw std::runtime_error("the data is still loading");
  DataLoad load(engine_, std::move(files), use);
  while (load.step()) {
  }
  finish_load(load);
  if (use == RdbUse::kDumpFile) dump_file_.note_included();
}

Status Lifecycle::prepare_to_stop(const ShutdownOptions& options) {
  // Saving now would replace the files with a part of them.
  if (!serving_ || durability_.loading) return kOk;
  bool safe = true;
  try {
    // NOSAVE may have broken into a script, whose first half must not reach a new base.
    if (options.nosave) {
      aof_.sync_log();
    } else {
      aof_.flush_and_sync();
    }
  } catch (const std::runtime_error& error) {
    log::warning("The AOF lacks the last writes: {}", error.what());
    safe = false;
  }
  // A second server that has changed nothing leaves no copy of the first one's data behind.
  const bool is_mere_copy = borrowed_ && dump_file_.unsaved_changes() == 0;
  if (options.save || (!options.nosave && !engine_.config.save->empty() && !is_mere_copy))
    safe &= dump_file_.save_now();
  if (!safe && !options.force) return kCannotStop;
  dump_file_.cancel();
  aof_.cancel_rewrite();
  aof_.mark_if_outdated();
  return kOk;
}

void Lifecycle::describe(Info& info) const {
  const auto add = [&info](std::string_view name, const auto& value) {
    info.add(Info::kPersistence, name, value);
  };
  add("loading", durability_.loading);
  add("async_loading", 0);
  add("rdb_last_load_keys_expired", expired_keys_);
  add("rdb_last_load_keys_loaded", loaded_keys_);
}

}  // namespace rk
