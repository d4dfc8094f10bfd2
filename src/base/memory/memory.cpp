#include "redkite/base/memory/memory.hpp"

#include <cstdint>
#include <cstdio>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace rk::memory {

Resident resident() {
  // Kept open: opening it costs more than all the rest of INFO memory.
  static int statm = -1;
  if (statm < 0) statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  char text[64] = {};
  size_t resident_pages = 0;
  size_t file_pages = 0;
  if (pread(statm, text, sizeof text - 1, 0) > 0)
    std::sscanf(text, "%*u %zu %zu", &resident_pages, &file_pages);
  const auto page_bytes = static_cast<size_t>(getpagesize());
  return {resident_pages * page_bytes, file_pages * page_bytes};
}

void fill_with_zeros(std::span<char> bytes) {
  constexpr size_t kFewestBytesForKernel = size_t{1} << 20;
  if (bytes.size() >= kFewestBytesForKernel) {
    const auto page = static_cast<size_t>(getpagesize());
    const size_t lead = page - reinterpret_cast<uintptr_t>(bytes.data()) % page;
    const size_t whole = (bytes.size() - lead) / page * page;
    // It fails on locked memory.
    if (madvise(&bytes[lead], whole, MADV_DONTNEED) == 0) {
      std::ranges::fill(bytes.first(lead), '\0');
      bytes = bytes.subspan(lead + whole);
    }
  }
  std::ranges::fill(bytes, '\0');
}

}  // namespace rk::memory
