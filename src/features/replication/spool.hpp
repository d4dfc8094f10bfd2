// A queue of bytes in a nameless file, for the part of a snapshot that a slow replica cannot take yet. A
// helper thread writes it; the loop reads it back.
#pragma once

#include <memory>
#include <string_view>
#include <system_error>

#include "features/replication/block_queue.hpp"

namespace rk {

class Spool {
 public:
  // In the working folder. Null if that has less than `room_bytes` free, or takes no file.
  static std::unique_ptr<Spool> open(uint64_t room_bytes);
  explicit Spool(int fd);
  Spool(const Spool&) = delete;
  ~Spool();

  void append(std::string_view bytes);
  // Moves up to `most_bytes` of those that have reached the file. After an error the spool is of no use.
  std::error_code read_into(BlockQueue& queue, size_t most_bytes);

  bool empty() const { return read_bytes_ == appended_bytes_; }
  // Those that are still in memory.
  size_t unwritten_bytes();

 private:
  struct File;

  std::shared_ptr<File> file_;
  uint64_t appended_bytes_ = 0;
  uint64_t read_bytes_ = 0;
  // The helper thread frees the copies that it has written, so unwritten_bytes brings this up to date.
  memory::TransientBytes unwritten_{memory::Transient::kBuffers};
};

}  // namespace rk
