// Loads a snapshot file, or an AOF's files in turn, in place of the server's data. It changes no file, and
// the server is Loading while it lives.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "features/persistence/aof/replay.hpp"
#include "features/persistence/disk.hpp"
#include "features/persistence/load/loading.hpp"
#include "features/persistence/load/rdb_load.hpp"

namespace rk {

class DataLoad {
 public:
  struct TornTail {
    Path file;
    uint64_t offset;
    uint64_t size;
    bool is_damaged;
  };

  // Where the next step starts, or where the one that failed did.
  struct Position {
    size_t file_index;
    size_t offset;
    bool is_in_rdb;
  };

  // These two throw std::runtime_error, naming the file and offset.
  DataLoad(Engine& engine, std::vector<Path> files, RdbUse use);
  // Loads a megabyte or so. Returns whether more remains.
  bool step();

  // From now on a step is one record, command or transaction, so that `position` tells where a fault is.
  void step_by_record() { most_step_bytes_ = 1; }

  Position position() const { return {index_, offset_, rdb_.has_value()}; }
  uint64_t done_bytes() const { return earlier_bytes_ + offset_; }

  int64_t elapsed_ms() const { return (engine_.clock.steady_ns() - started_ns_) / 1'000'000; }

  const RdbUse use;
  uint64_t total_bytes = 0;
  uint64_t loaded_keys = 0;
  uint64_t expired_keys = 0;
  std::optional<TornTail> torn_tail;

 private:
  void open_file();
  bool read_some();
  void close_file();
  void describe(Info& info) const;

  Engine& engine_;
  std::vector<Path> files_;
  size_t index_ = 0;
  uint64_t earlier_bytes_ = 0;
  size_t offset_ = 0;
  size_t most_step_bytes_ = SIZE_MAX;
  // Those yet to be read. All are opened at once, since another server may be about to remove them.
  std::deque<MappedFile> unread_;
  MappedFile* file_ = nullptr;  // The first of those, once it has been begun.
  Loading loading_;
  std::optional<RdbLoad> rdb_;
  std::optional<Replay> replay_;
  UnixMs started_at_;
  int64_t started_ns_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
