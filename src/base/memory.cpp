#include "redkite/base/memory.hpp"

#include <fstream>

#include <unistd.h>

namespace rk::memory {

size_t resident_bytes() {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace rk::memory
