#include "features/replication/spool.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

#include "redkite/base/memory/buffer.hpp"
#include "redkite/base/worker.hpp"

namespace rk {
namespace {

// It outlives each spool, so that dropping a replica never waits for the disk.
Worker& helper() {
  static Worker worker;
  return worker;
}

}  // namespace

struct Spool::File {
  explicit File(int fd) : fd(fd) {}

  void write_all(std::string_view bytes) {
    while (!bytes.empty() && error == 0) {
      const ssize_t count = write(fd, bytes.data(), bytes.size());
      if (count < 0) {
        error = errno;
        return;
      }
      bytes.remove_prefix(count);
      written_bytes += count;
    }
  }

  const int fd;
  std::atomic<uint64_t> written_bytes = 0;
  std::atomic<int> error = 0;  // An errno.
};

std::unique_ptr<Spool> Spool::open(uint64_t room_bytes) {
  std::error_code unknown;
  if (std::filesystem::space(".", unknown).available < room_bytes) return nullptr;
  char name[] = "temp-spool-XXXXXX";
  const int fd = mkostemp(name, O_CLOEXEC);
  if (fd < 0) return nullptr;
  unlink(name);
  return std::make_unique<Spool>(fd);
}

Spool::Spool(int fd) : file_(std::make_shared<File>(fd)) {}

Spool::~Spool() {
  file_->error = ECANCELED;
  helper().post([fd = file_->fd] { close(fd); });
}

void Spool::append(std::string_view bytes) {
  appended_bytes_ += bytes.size();
  unwritten_.add(bytes.size());
  helper().post([file = file_, copy = std::string(bytes)] { file->write_all(copy); });
}

std::error_code Spool::read_into(BlockQueue& queue, size_t most_bytes) {
  if (const int error = file_->error; error != 0) return {error, std::generic_category()};
  const size_t wanted = std::min<uint64_t>(most_bytes, file_->written_bytes - read_bytes_);
  if (wanted == 0) return {};
  Buffer buffer;
  char* bytes = buffer.reserve(wanted);
  const ssize_t count = pread(file_->fd, bytes, wanted, static_cast<off_t>(read_bytes_));
  if (count < 0) return {errno, std::generic_category()};
  queue.append({bytes, static_cast<size_t>(count)});
  read_bytes_ += count;
  return {};
}

size_t Spool::unwritten_bytes() {
  unwritten_.set(appended_bytes_ - file_->written_bytes);
  return unwritten_.get();
}

}  // namespace rk
