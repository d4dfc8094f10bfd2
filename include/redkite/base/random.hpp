#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace rk {

// Fast and guessable, for sampling. Only for the loop's thread.
uint64_t random_bits();
void seed_random(uint64_t seed);

// Uniform in [0, bound).
inline uint64_t random_below(uint64_t bound) { return static_cast<__uint128_t>(random_bits()) * bound >> 64; }

// From the kernel, for secrets and identifiers.
std::string secure_random_bytes(size_t count);
std::string secure_random_hex(size_t digits);

}  // namespace rk
