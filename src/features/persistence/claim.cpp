#include "features/persistence/claim.hpp"

#include <chrono>
#include <csignal>
#include <thread>

#include <fcntl.h>
#include <unistd.h>

#include "redkite/base/hash.hpp"

namespace rk {

Claim::Claim(const Path& folder) : fd_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

Claim::~Claim() {
  if (fd_ >= 0) close(fd_);
}

// A folder cannot be opened for writing, so it takes only shared locks. Each server locks first and then
// looks for others: two that come at once may both step back, but can never both go on.
bool Claim::lock_alone(off_t offset) const {
  struct flock mine = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  struct flock others = mine;
  others.l_type = F_WRLCK;
  if (fcntl(fd_, F_OFD_SETLK, &mine) != 0 || fcntl(fd_, F_OFD_GETLK, &others) != 0) return true;
  if (others.l_type == F_UNLCK) return true;
  mine.l_type = F_UNLCK;
  fcntl(fd_, F_OFD_SETLK, &mine);
  return false;
}

std::unique_ptr<Claim> Claim::take(const Disk& disk, const Path& folder, std::string_view name) {
  constexpr int kAttempts = 3;
  auto claim = std::make_unique<Claim>(folder);
  if (!disk.honours_claims) return claim;
  const auto offset = static_cast<off_t>(stable_hash_of(name, 0) >> 2);
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (claim->lock_alone(offset)) return claim;
    // Rivals pause for different times.
    std::this_thread::sleep_for(std::chrono::microseconds(200 + 100 * (getpid() % 13)));
  }
  return nullptr;
}

// The kernel refuses a lease for reading on just such a file.
bool is_open_for_writing(const Path& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0) return false;
  fcntl(fd, F_SETSIG, SIGURG);  // A writer that comes during the lease signals us, and SIGIO would be fatal.
  const bool refused = fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  close(fd);
  return refused;
}

}  // namespace rk
