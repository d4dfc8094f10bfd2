// A primary's snapshot, loaded as it arrives into a keyspace of its own. Until `install`, dropping it leaves
// no trace. Everything here may throw rdb::FormatError.
#pragma once

#include <string>

#include "features/persistence/load/rdb_load.hpp"
#include "redkite/base/memory/buffer.hpp"

namespace rk {

class SnapshotDownload {
 public:
  // The line that announces it is "$" and its length, or "$EOF:" and the mark that will follow its last byte.
  SnapshotDownload(Engine& engine, std::string_view line);

  // Takes its bytes off `input`. Returns whether it is complete.
  bool take_from(Buffer& input);
  // Replaces the server's data, and gives the number of keys.
  uint64_t install();

  // Zero if unknown.
  int64_t total_bytes() const { return total_bytes_; }
  int64_t read_bytes() const { return read_bytes_; }

 private:
  std::string end_mark_;
  int64_t total_bytes_;
  int64_t read_bytes_ = 0;
  RdbLoad load_;
};

}  // namespace rk
