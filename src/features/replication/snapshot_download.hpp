// Takes a primary's snapshot, and puts it in place of the data and of the snapshot file. The old data stays
// until the new is known to be whole, and the two are in memory together only where they fit.
//
//   receive ---> sync the file ---> read its rest ---> commit the file --+--> install what was read
//   (writing a file, and reading    (after a value too                   +--> free the old data, then load
//    the keys as they come)          large to buffer)                         the file, under LOADING
//
// docs/architecture/replication.md has the reasons. Everything here may throw rdb::FormatError, or
// DiskFailure.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "features/persistence/background_file.hpp"
#include "features/persistence/load/data_load.hpp"
#include "redkite/base/memory/buffer.hpp"

namespace rk {

class SnapshotDownload {
 public:
  // The file failed after memory had stopped holding all of the snapshot.
  struct DiskFailure : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  enum class DiskUse { kBySettings, kNone };
  enum class Next { kMoreInput, kNextTurn, kAfterPause, kDone };

  // The line that announces it is "$" and its length, or "$EOF:" and the mark that will follow its last byte.
  // `before_replacing` is called once, when the old data is given up.
  SnapshotDownload(Engine& engine, std::string_view line, DiskUse disk_use,
                   std::function<void()> before_replacing);

  // Takes its bytes off `input`, or does a slice of the later work. Says when to call again.
  Next step(Buffer& input);

  // From then on it needs no link, and should be finished even if the link breaks.
  bool has_arrived() const { return stage_ != Stage::kReceiving; }
  // Zero if unknown.
  int64_t total_bytes() const { return total_bytes_; }
  int64_t read_bytes() const { return read_bytes_; }
  uint64_t loaded_keys() const { return loaded_keys_; }

 private:
  enum class Stage { kReceiving, kSyncingFile, kReadingRest, kFreeingOldData, kLoadingFile };

  void open_file();
  void go_on_without_file(const std::string& reason);
  bool has_room_for_both() const;
  void keep_within_memory();

  Next receive(Buffer& input);
  void take(std::string_view bytes);
  Next await_file();
  Next read_rest();
  Next replace_data();
  void drop_old_data();
  Next await_free_memory();
  Next load_file();
  Next finish();

  Engine& engine_;
  std::function<void()> before_replacing_;
  std::string end_mark_;
  int64_t total_bytes_;
  int64_t read_bytes_ = 0;
  uint64_t loaded_keys_ = 0;
  size_t old_data_bytes_;
  Stage stage_ = Stage::kReceiving;
  bool has_committed_ = false;
  bool saves_afterwards_ = false;

  std::optional<BackgroundFile> file_;
  std::optional<RdbLoad> load_;
  std::optional<size_t> rest_at_;  // Set once `load_` is no longer fed: where it goes on in the file.
  std::optional<MappedFile> rest_;
  std::optional<Loading> loading_;
  std::optional<DataLoad> file_load_;
};

}  // namespace rk
