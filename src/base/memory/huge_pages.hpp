// Transparent huge pages save TLB misses, but the kernel can take milliseconds to clear or assemble one, so a
// helper thread asks for them. All of this is advice: where the kernel declines, memory stays in small pages.
#pragma once

#include <cstddef>

namespace rk::huge_pages {

inline constexpr size_t kBytes = size_t{2} << 20;

// Keeps the kernel from filling holes in this range.
void forbid(char* start, size_t bytes);
// Makes one resident. Nothing may use its last byte, or unmap it, until busy() is false.
void bring_in(char* start);
// Joins small pages, which may stay in use meanwhile.
void assemble(char* start);
bool busy();

}  // namespace rk::huge_pages
