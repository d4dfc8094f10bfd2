// For LD_PRELOAD: all of a process's writes to files share one disk of 50 MB a second.

#include <chrono>
#include <mutex>
#include <thread>

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" ssize_t write(int fd, const void* bytes, size_t size) {
  constexpr std::chrono::nanoseconds kPerByte(20);
  static std::mutex mutex;
  static std::chrono::steady_clock::time_point busy_until;
  struct stat facts {};
  if (fd > STDERR_FILENO && fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode)) {
    std::unique_lock lock(mutex);
    busy_until = std::max(busy_until, std::chrono::steady_clock::now()) + kPerByte * size;
    const auto done_at = busy_until;
    lock.unlock();
    std::this_thread::sleep_until(done_at);
  }
  return syscall(SYS_write, fd, bytes, size);
}
