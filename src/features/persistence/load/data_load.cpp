#include "features/persistence/load/data_load.hpp"

#include "features/persistence/function_sources.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/rdb/file_reader.hpp"

namespace rk {

DataLoad::DataLoad(Engine& engine, std::vector<Path> files, RdbUse use)
    : use(use), engine_(engine), files_(std::move(files)) {
  for (const Path& path : files_) total_bytes += MappedFile(engine.feature<Disk>(), path).bytes().size();
  engine_.upkeep().suspend();
  engine_.feature<Durability>().loading = true;
}

DataLoad::~DataLoad() {
  engine_.feature<Durability>().loading = false;
  engine_.upkeep().resume();
}

bool DataLoad::step() {
  if (index_ == files_.size()) return false;
  try {
    if (!file_) open_file();
    if (!read_some()) close_file();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}: {}", files_[index_].string(), error.what()));
  }
  if (index_ == files_.size() && use == RdbUse::kAofBase) engine_.feature<Durability>().data_loaded();
  return index_ < files_.size();
}

void DataLoad::open_file() {
  const std::string_view bytes = file_.emplace(engine_.feature<Disk>(), files_[index_]).bytes();
  if (index_ > 0) return;
  if (use == RdbUse::kDumpFile || files_[0].extension() == ".rdb" || rdb::starts_like_rdb(bytes)) {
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
    offset_ += rdb_->read_some(file_->bytes().substr(offset_), kRdbStepBytes);
    if (!rdb_->done()) return true;
    loaded_keys = rdb_->loaded_keys();
    expired_keys = rdb_->expired_keys();
    rdb_->install();
    rdb_.reset();
    return use == RdbUse::kAofBase;
  }
  if (!replay_) replay_.emplace(engine_, file_->bytes(), offset_);
  const bool more = replay_->run_some(kReplayStepBytes);
  offset_ = replay_->offset();
  return more;
}

void DataLoad::close_file() {
  const size_t size = file_->bytes().size();
  if (use == RdbUse::kAofBase && offset_ < size) {
    if (earlier_bytes_ + size < total_bytes) {
      throw std::runtime_error(
          fmt::format("offset {}: it ends inside a command or transaction, and later files follow", offset_));
    }
    torn_tail = {files_[index_], offset_, size - offset_};
  }
  replay_.reset();
  file_.reset();
  earlier_bytes_ += size;
  offset_ = 0;
  ++index_;
}

}  // namespace rk
