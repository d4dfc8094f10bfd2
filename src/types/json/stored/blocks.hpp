// Looking at 16 bytes at once, with the vector instructions that every 64-bit processor has.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "redkite/base/bytes.hpp"

namespace rk::json {

using Block [[gnu::vector_size(16)]] = uint8_t;
// What comparing blocks gives: each byte is all ones or all zeros.
using Verdicts [[gnu::vector_size(16)]] = char;

// One bit for each byte, the first byte's lowest.
inline uint32_t bits_of(Verdicts verdicts) {
#ifdef __SSE2__
  return __builtin_ia32_pmovmskb128(verdicts);
#else
  const auto gather = [](uint64_t half) { return (half & 0x8080808080808080) * 0x0002040810204081 >> 56; };
  const auto halves = std::bit_cast<std::array<uint64_t, 2> >(verdicts);
  return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

// The first byte that passes `test`, or `end`. The test is given both blocks and single bytes.
inline const char* find_byte(const char* at, const char* end, auto test) {
  for (; at + sizeof(Block) <= end; at += sizeof(Block)) {
    if (const uint32_t found = bits_of(Verdicts(test(load<Block>(at))))) return at + std::countr_zero(found);
  }
  while (at < end && !test(static_cast<uint8_t>(*at))) ++at;
  return at;
}

}  // namespace rk::json
