#include "redkite/base/memory/memory.hpp"

#include <cstdio>

#include <fcntl.h>
#include <unistd.h>

namespace rk::memory {

size_t resident_bytes() {
  // Kept open: opening it costs more than all the rest of INFO memory.
  static int statm = -1;
  if (statm < 0) statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  char text[64] = {};
  size_t resident_pages = 0;
  if (pread(statm, text, sizeof text - 1, 0) > 0) std::sscanf(text, "%*u %zu", &resident_pages);
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace rk::memory
