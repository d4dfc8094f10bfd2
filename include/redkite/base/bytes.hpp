// Unaligned access to values in the machine's byte order.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace rk {

static_assert(std::endian::native == std::endian::little, "Tables and file formats assume little-endian.");

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.
}

// The view dies with the value.
template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Starts to fetch a cache line. GCC drops calls to a function that only prefetches, hence the empty
// statement.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

// memcpy, without the call for the short strings that most keys and values are. Gives the end of the copy.
inline char* copy_bytes(char* to, std::string_view bytes) {
  const char* from = bytes.data();
  const size_t size = bytes.size();
  if (size > 32) {
    std::memcpy(to, from, size);
  } else if (size >= 16) {
    std::memcpy(to, from, 16);
    std::memcpy(to + size - 16, from + size - 16, 16);
  } else if (size >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  return to + size;
}

// Equality, without the call to memcmp for keys of the usual sizes.
inline bool same_bytes(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (size > 32 || size < 2) return a == b;
  const auto same_ends = [&]<class Word>(Word, size_t inset) {
    const size_t last = size - sizeof(Word) - inset;
    return ((load<Word>(a.data() + inset) ^ load<Word>(b.data() + inset)) |
            (load<Word>(a.data() + last) ^ load<Word>(b.data() + last))) == 0;
  };
  if (size < 8) return size < 4 ? same_ends(uint16_t{}, 0) : same_ends(uint32_t{}, 0);
  return same_ends(uint64_t{}, 0) && (size <= 16 || same_ends(uint64_t{}, 8));
}

}  // namespace rk
