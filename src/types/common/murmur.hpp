// Austin Appleby's MurmurHash2, which several of Redis's stored formats fix as their hash function.
#pragma once

#include <cstdint>
#include <string_view>

#include "redkite/base/bytes.hpp"

namespace rk {

inline constexpr uint64_t kMurmur64Multiplier = 0xc6a4a7935bd1e995;
inline constexpr uint32_t kMurmur32Multiplier = 0x5bd1e995;

// Fewer than eight bytes, as a little-endian number.
inline uint64_t murmur_tail(std::string_view bytes) {
  const size_t size = bytes.size();
  if (size >= 4)
    return load<uint32_t>(bytes.data()) | uint64_t{load<uint32_t>(bytes.data() + size - 4)} << (size - 4) * 8;
  const auto placed = [bytes](size_t i) { return uint64_t{static_cast<uint8_t>(bytes[i])} << i * 8; };
  return placed(0) | placed(size / 2) | placed(size - 1);
}

// The variant named 64A.
inline uint64_t murmur64(std::string_view bytes, uint64_t seed) {
  constexpr uint64_t kMultiplier = kMurmur64Multiplier;
  const auto fold = [](uint64_t word) { return word ^ word >> 47; };
  uint64_t hash = seed ^ bytes.size() * kMultiplier;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    hash = (hash ^ fold(load<uint64_t>(bytes.data()) * kMultiplier) * kMultiplier) * kMultiplier;
  }
  if (!bytes.empty()) hash = (hash ^ murmur_tail(bytes)) * kMultiplier;
  return fold(fold(hash) * kMultiplier);
}

// `Seeds` is uint32_t or a vector of them. Most of the work does not depend on the seed, and is done once.
template <class Seeds>
Seeds murmur32(std::string_view bytes, Seeds seeds) {
  constexpr uint32_t kMultiplier = kMurmur32Multiplier;
  Seeds hash = seeds ^ static_cast<uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    const uint32_t word = load<uint32_t>(bytes.data()) * kMultiplier;
    hash = hash * kMultiplier ^ (word ^ word >> 24) * kMultiplier;
  }
  if (!bytes.empty()) hash = (hash ^ static_cast<uint32_t>(murmur_tail(bytes))) * kMultiplier;
  hash = (hash ^ hash >> 13) * kMultiplier;
  return hash ^ hash >> 15;
}

}  // namespace rk
