// A queue of bytes in a nameless file, for the parts of a snapshot that cannot go where they belong yet. A
// helper thread writes and reads it, so the loop never waits for the disk.
#pragma once

#include <memory>
#include <string_view>

#include "features/persistence/disk.hpp"
#include "redkite/base/function_ref.hpp"
#include "redkite/base/memory/helper_buffers.hpp"

namespace rk {

class Spool {
 public:
  // In the working folder. Null if that has less than `room_bytes` free, or takes no file.
  static std::unique_ptr<Spool> open(const Disk& disk, uint64_t room_bytes);
  Spool(const Disk& disk, int fd);
  Spool(const Spool&) = delete;
  ~Spool();

  void append(std::string_view bytes);
  // Call this often. Throws std::system_error if a write or read has failed; the spool is of no use then.
  void poll();
  // Polls, and passes on the next bytes if they have been fetched. Returns whether it did.
  bool read_some(FunctionRef<void(std::string_view)> take);

  bool empty() const { return read_bytes_ == appended_bytes_; }
  // Those that are still in memory.
  size_t unwritten_bytes() const;

 private:
  struct SharedFile;

  std::shared_ptr<SharedFile> file_;
  uint64_t appended_bytes_ = 0;
  uint64_t read_bytes_ = 0;
  memory::HelperBufferBytes in_memory_;  // As of the last append or poll.
};

}  // namespace rk
