// Loads a snapshot file, or an AOF's files in turn, in place of the server's data. It changes no file, and
// nothing expires or is evicted while it lives.
#pragma once

#include <optional>
#include <vector>

#include "features/persistence/aof/replay.hpp"
#include "features/persistence/disk.hpp"
#include "features/persistence/load/rdb_load.hpp"

namespace rk {

class DataLoad {
 public:
  struct TornTail {
    Path file;
    uint64_t offset;
    uint64_t size;
  };

  // These two throw std::runtime_error, naming the file and offset.
  DataLoad(Engine& engine, std::vector<Path> files, RdbUse use);
  // Loads a megabyte or so. Returns whether more remains.
  bool step();
  ~DataLoad();

  uint64_t done_bytes() const { return earlier_bytes_ + offset_; }

  const RdbUse use;
  uint64_t total_bytes = 0;
  uint64_t loaded_keys = 0;
  uint64_t expired_keys = 0;
  std::optional<TornTail> torn_tail;

 private:
  void open_file();
  bool read_some();
  void close_file();

  Engine& engine_;
  std::vector<Path> files_;
  size_t index_ = 0;
  uint64_t earlier_bytes_ = 0;
  size_t offset_ = 0;
  std::optional<MappedFile> file_;
  std::optional<RdbLoad> rdb_;
  std::optional<Replay> replay_;
};

}  // namespace rk
