// A Replacement that a helper thread writes. After a failure it ignores all further work.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "features/persistence/disk.hpp"
#include "redkite/base/memory/helper_buffers.hpp"
#include "redkite/base/worker.hpp"

namespace rk {

class BackgroundFile {
 public:
  // Throws std::system_error.
  BackgroundFile(const Disk& disk, Path destination) : file_(disk, std::move(destination)) {}
  // Drops the work that has not begun, and waits for the helper thread to let go of the file.
  ~BackgroundFile() { stopped_ = true; }

  // It takes any amount, so the caller must hold back while `backlog_bytes` is large.
  void write(std::string_view bytes);
  void overwrite_start(std::string_view bytes);
  void sync();
  void commit();

  size_t backlog_bytes() const { return backlog_bytes_; }
  // Call often. Returns whether all the work so far is done, or has failed.
  bool poll();
  // Null unless some work has failed.
  const std::string* failure() const { return stopped_ ? &failure_ : nullptr; }
  // Only while the helper thread has nothing to do.
  Replacement& file();

 private:
  void post(std::function<void()> work);

  Replacement file_;
  std::atomic<size_t> backlog_bytes_ = 0;
  std::atomic<size_t> waiting_jobs_ = 0;
  std::atomic<bool> stopped_ = false;
  std::string failure_;                  // The loop's to read once `stopped_` is set.
  memory::HelperBufferBytes in_memory_;  // As of the last write or poll.
  Worker worker_;                        // Last, so that it ends first.
};

}  // namespace rk
