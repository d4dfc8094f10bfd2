#include "redkite/base/hash.hpp"

#include <array>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "redkite/base/random.hpp"

namespace rk {
namespace {

struct Secret {
  Secret() { secure_random_bytes(bytes.size()).copy(bytes.data(), bytes.size()); }

  std::array<char, XXH3_SECRET_DEFAULT_SIZE> bytes;
};

// Made before other files' static objects, which may hash.
[[gnu::init_priority(101)]] const Secret kSecret;

}  // namespace

uint64_t hash_of(std::string_view bytes) {
  return XXH3_64bits_withSecret(bytes.data(), bytes.size(), kSecret.bytes.data(), kSecret.bytes.size());
}

uint64_t stable_hash_of(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace rk
