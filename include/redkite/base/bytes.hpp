// Unaligned access to values in the machine's byte order.
#pragma once

#include <bit>
#include <cstring>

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

}  // namespace rk
