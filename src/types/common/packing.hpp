// How far hashes, sets and sorted sets stay packed in their entry.
//
//   narrow ---- a long member ----> wide ---- too many members or bytes ----> boxed
//      +--------------------- too many members ---------------------------------^
//
// A narrow value is one that Redis would keep in a listpack. A wide one it would have moved to a table for
// good, and so OBJECT ENCODING says that. We keep it packed, which is smaller and can be compressed.
#pragma once

#include <cstddef>
#include <cstdint>

namespace rk {

// The number is how many bytes hold a size.
enum class Packing : uint8_t { kNarrow = 1, kWide = 2 };

// Redis's default threshold, so that values keep their order for as long as they do there.
inline constexpr size_t kLongestNarrowText = 64;

// A change of size may copy the whole value. Up to here, that takes about as long as two cache misses.
inline constexpr size_t kMostWideBytes = 8000;
inline constexpr size_t kMostWideMembers = 126;

constexpr bool fits_wide(size_t members, size_t bytes) {
  return members <= kMostWideMembers && bytes <= kMostWideBytes;
}

}  // namespace rk
