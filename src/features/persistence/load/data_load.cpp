#include "features/persistence/load/data_load.hpp"

#include <algorithm>

#include "features/persistence/function_sources.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/rdb/file_reader.hpp"

namespace rk {

DataLoad::DataLoad(Engine& engine, std::vector<Path> files, RdbUse use)
    : use(use),
      engine_(engine),
      files_(std::move(files)),
      loading_(engine),
      started_at_(engine.now()),
      started_ns_(engine.clock.steady_ns()),
      on_info_(engine.hooks.info, [this](Info& info) { describe(info); }) {
  for (const Path& path : files_)
    total_bytes += unread_.emplace_back(engine.feature<Disk>(), path).bytes().size();
}

bool DataLoad::step() {
  if (index_ == files_.size()) return false;
  try {
    if (file_ == nullptr) open_file();
    if (!read_some()) close_file();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", files_[index_].string(), error.what()));
  }
  if (index_ == files_.size() && use == RdbUse::kAofBase) engine_.feature<Durability>().data_loaded();
  return index_ < files_.size();
}

void DataLoad::open_file() {
  file_ = &unread_.front();
  const std::string_view bytes = file_->bytes();
  if (index_ > 0) return;
  if (use != RdbUse::kAofBase || files_[0].extension() == ".rdb" || rdb::starts_like_rdb(bytes)) {
    rdb_.emplace(engine_, use, bytes.size());
  } else {
    engine_.keyspace.flush(kAllDatabases);
    engine_.feature<FunctionSources>().replace_all({});
  }
}

// Returns whether more of this file remains.
bool DataLoad::read_some() {
  constexpr size_t kRdbStepBytes = size_t{1} << 20;
  constexpr size_t kReplayStepBytes =
      size_t{128} * 1024;  // Commands are read twice, so they should stay cached.
  file_->forget_before(offset_);
  if (rdb_) {
    offset_ += rdb_->read_some(file_->bytes().substr(offset_), std::min(kRdbStepBytes, most_step_bytes_));
    if (!rdb_->done()) return true;
    loaded_keys = rdb_->loaded_keys();
    expired_keys = rdb_->expired_keys();
    rdb_->install();
    rdb_.reset();
    return use == RdbUse::kAofBase;
  }
  if (!replay_) replay_.emplace(engine_, file_->bytes(), offset_);
  const bool more = replay_->run_some(std::min(kReplayStepBytes, most_step_bytes_));
  offset_ = replay_->offset();
  return more;
}

void DataLoad::close_file() {
  const size_t size = file_->bytes().size();
  if (use == RdbUse::kAofBase && offset_ < size) {
    const bool is_damaged = replay_ && replay_->found_damage();
    if (earlier_bytes_ + size < total_bytes) {
      throw std::runtime_error(
          fmt::format("offset {}: it {}, and later files follow", offset_,
                      is_damaged ? "is damaged" : "ends inside a command or transaction"));
    }
    torn_tail = {files_[index_], offset_, size - offset_, is_damaged};
  }
  replay_.reset();
  file_ = nullptr;
  unread_.pop_front();
  earlier_bytes_ += size;
  offset_ = 0;
  ++index_;
}

void DataLoad::describe(Info& info) const {
  const auto add = [&info](std::string_view name, const auto& value) {
    info.add(Info::kPersistence, name, value);
  };
  const double share = static_cast<double>(done_bytes() + 1) / static_cast<double>(total_bytes + 1);
  const double seconds = static_cast<double>(elapsed_ms()) / 1000;
  add("loading_start_time", started_at_ / 1000);
  add("loading_total_bytes", total_bytes);
  add("loading_loaded_bytes", done_bytes());
  add("loading_loaded_perc", 100 * share);
  add("loading_eta_seconds", static_cast<int64_t>(seconds / share - seconds));
}

}  // namespace rk
