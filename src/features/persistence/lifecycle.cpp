#include "features/persistence/lifecycle.hpp"

#include <fcntl.h>

#include "features/persistence/parts.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

constexpr Error kLoading{"LOADING Redis is loading the dataset in memory"};
constexpr Error kCannotStop{"ERR Errors trying to SHUTDOWN. Check logs."};

void cut_off(Engine& engine, const DataLoad::TornTail& tail) {
  const std::string name = tail.file.string();
  if (!*engine.config.aof_load_truncated) {
    throw std::runtime_error(fmt::format(
        "{}: offset {}: it ends inside a command or transaction; `aof-load-truncated yes` would cut that off",
        name, tail.offset));
  }
  log::warning("{} ends inside a command or transaction. Truncating it at offset {}, which drops {} bytes",
               name, tail.offset, tail.size);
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
      on_admit_(
          engine.guards.loading,
          [](Call& call) { return (call.flags() & kWhileLoading) != 0 ? kOk : Status(kLoading); },
          Initially::kStopped),
      on_shutdown_(engine.hooks.before_shutdown,
                   [this](const ShutdownOptions& options) { return prepare_to_stop(options); }),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {}

void Lifecycle::start() {
  keep_functions_without_lua(engine_);
  const Config& config = engine_.config;
  std::vector<Path> files = *config.appendonly ? aof_.find_files() : std::vector<Path>();
  const RdbUse use = files.empty() ? RdbUse::kDumpFile : RdbUse::kAofBase;
  if (files.empty() && exists(dump_file_.path())) files = {dump_file_.path()};
  if (!*config.appendonly && (exists(Path(*config.appenddirname)) || exists(Path(*config.appendfilename)))) {
    log::warning("There is an AOF in this folder, but `appendonly` is off, so it is not loaded");
  }
  for (const Path& file : files) log::notice("Loading {}", file.string());
  load_.emplace(engine_, std::move(files), use);
  load_started_at_ = progress_logged_at_ = engine_.now();
  on_admit_.start();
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
  if (more) {
    durability_.loading_progress(load_->done_bytes(), load_->total_bytes);
    if (engine_.now() - progress_logged_at_ >= kMsBetweenLogLines) {
      log::notice("Loaded {} of {} MB", load_->done_bytes() >> 20, load_->total_bytes >> 20);
      progress_logged_at_ = engine_.now();
    }
    return timer_.start();
  }
  finish_load(*load_);
  if (load_->total_bytes > 0) {
    log::notice("DB loaded from disk: {} bytes in {} ms", load_->total_bytes,
                engine_.now() - load_started_at_);
  }
  Replacement::remove_abandoned(dump_file_.path().parent_path(), *engine_.config.dbfilename);
  Replacement::remove_abandoned(*engine_.config.appenddirname, *engine_.config.appendfilename);
  aof_.take_over(load_->use == RdbUse::kAofBase);
  load_.reset();
  on_admit_.stop();
  serving_ = true;
  durability_.started();
}

void Lifecycle::finish_load(const DataLoad& load) {
  if (load.torn_tail) cut_off(engine_, *load.torn_tail);
  loaded_keys_ = load.loaded_keys;
  expired_keys_ = load.expired_keys;
}

void Lifecycle::reload(std::vector<Path> files, RdbUse use) {
  if (load_) throw std::runtime_error("the data is still loading");
  DataLoad load(engine_, std::move(files), use);
  while (load.step()) {
  }
  finish_load(load);
}

Status Lifecycle::prepare_to_stop(const ShutdownOptions& options) {
  if (!serving_) return kOk;  // Saving now would replace the files with a part of them.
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
  if (options.save || (!options.nosave && !engine_.config.save->empty())) safe &= dump_file_.save_now();
  if (!safe && !options.force) return kCannotStop;
  dump_file_.cancel();
  aof_.cancel_rewrite();
  return kOk;
}

void Lifecycle::describe(Info& info) const {
  const auto add = [&info](std::string_view name, const auto& value) {
    info.add(Info::kPersistence, name, value);
  };
  add("loading", load_.has_value());
  add("async_loading", 0);
  add("rdb_last_load_keys_expired", expired_keys_);
  add("rdb_last_load_keys_loaded", loaded_keys_);
  if (!load_) return;
  const double share =
      static_cast<double>(load_->done_bytes() + 1) / static_cast<double>(load_->total_bytes + 1);
  const double seconds = static_cast<double>(engine_.now() - load_started_at_) / 1000;
  add("loading_start_time", load_started_at_ / 1000);
  add("loading_total_bytes", load_->total_bytes);
  add("loading_loaded_bytes", load_->done_bytes());
  add("loading_loaded_perc", 100 * share);
  add("loading_eta_seconds", static_cast<int64_t>(seconds / share - seconds));
}

}  // namespace rk
