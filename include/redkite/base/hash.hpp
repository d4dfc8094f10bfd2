#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace rk {

// Keyed with a random secret per process, so that clients cannot choose colliding keys.
uint64_t hash_of(std::string_view bytes);

// XXH3-64: the same in every process.
uint64_t stable_hash_of(std::string_view bytes, uint64_t seed = 0);

struct StringHash {
  using is_transparent = void;
  size_t operator()(std::string_view bytes) const { return hash_of(bytes); }
};

// For bookkeeping under names that clients choose; find takes a string_view.
template <class T>
using StringMap = std::unordered_map<std::string, T, StringHash, std::equal_to<>>;

}  // namespace rk
