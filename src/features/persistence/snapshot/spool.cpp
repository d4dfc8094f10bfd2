#include "features/persistence/snapshot/spool.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

#include "redkite/base/worker.hpp"

namespace rk {
namespace {

constexpr size_t kBytesPerFetch = size_t{1} << 20;

// It outlives each spool, so that dropping one never waits for the disk.
Worker& helper() {
  static Worker worker;
  return worker;
}

}  // namespace

struct Spool::SharedFile {
  SharedFile(const Disk& disk, int fd) : write(disk.write), fd(fd) {}

  void write_all(std::string_view bytes) {
    while (!bytes.empty() && error == 0) {
      const ssize_t count = write(fd, bytes);
      if (count < 0) {
        error = errno;
        return;
      }
      bytes.remove_prefix(count);
      written_bytes += count;
    }
  }

  void fetch(uint64_t offset) {
    const ssize_t count =
        error == 0 ? pread(fd, fetched.data(), fetched.size(), static_cast<off_t>(offset)) : 0;
    if (count <= 0 && error == 0) error = count < 0 ? errno : EIO;
    fetched.resize(std::max<ssize_t>(count, 0));
    fetching = false;
  }

  const decltype(Disk::write) write;
  const int fd;
  std::atomic<uint64_t> written_bytes = 0;
  std::atomic<int> error = 0;  // An errno.
  std::atomic<bool> fetching = false;
  memory::HelperBuffer fetched;  // The helper's while `fetching`, and otherwise the loop's.
};

std::unique_ptr<Spool> Spool::open(const Disk& disk, uint64_t room_bytes) {
  std::error_code unknown;
  if (std::filesystem::space(".", unknown).available < room_bytes) return nullptr;
  char name[] = "temp-spool-XXXXXX";
  const int fd = mkostemp(name, O_CLOEXEC);
  if (fd < 0) return nullptr;
  unlink(name);
  return std::make_unique<Spool>(disk, fd);
}

Spool::Spool(const Disk& disk, int fd) : file_(std::make_shared<SharedFile>(disk, fd)) {}

Spool::~Spool() {
  file_->error = ECANCELED;
  helper().post([fd = file_->fd] { close(fd); });
}

void Spool::append(std::string_view bytes) {
  appended_bytes_ += bytes.size();
  in_memory_.set(unwritten_bytes());
  helper().post([file = file_, copy = memory::HelperBuffer(bytes)] { file->write_all(copy); });
}

bool Spool::read_some(FunctionRef<void(std::string_view)> take) {
  poll();
  if (file_->fetching) return false;
  memory::HelperBuffer& fetched = file_->fetched;
  const bool has_bytes = !fetched.empty();
  if (has_bytes) take(fetched);
  read_bytes_ += fetched.size();
  fetched.resize(std::min<uint64_t>(kBytesPerFetch, appended_bytes_ - read_bytes_));
  if (fetched.empty()) return has_bytes;
  // The helper works in order, so by then it has written these bytes.
  file_->fetching = true;
  helper().post([file = file_, offset = read_bytes_] { file->fetch(offset); });
  return has_bytes;
}

size_t Spool::unwritten_bytes() const {
  return file_->error != 0 ? 0 : appended_bytes_ - file_->written_bytes;
}

void Spool::poll() {
  in_memory_.set(unwritten_bytes() + (read_bytes_ > 0 ? kBytesPerFetch : 0));
  if (const int error = file_->error; error != 0)
    throw std::system_error(error, std::generic_category(), "cannot use a temporary file");
}

}  // namespace rk
