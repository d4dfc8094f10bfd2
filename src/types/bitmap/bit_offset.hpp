// What SETBIT and BITFIELD share.
#pragma once

#include "types/string/string_limit.hpp"

namespace rk {

inline constexpr Event kSetBit{"setbit", kStringEvents};

// A position inside the longest string allowed. `text` counts steps of `unit_bits`.
inline Result<uint64_t> parse_bit_offset(const Call& call, std::string_view text, unsigned unit_bits = 1) {
  static constexpr Error kBadOffset{"ERR bit offset is not an integer or out of range"};
  const int64_t steps = RK_TRY(parse_integer(text, kBadOffset));
  uint64_t offset = 0;
  if (__builtin_mul_overflow(steps, unit_bits, &offset) || offset / 8 >= longest_string(call))
    return kBadOffset;
  return offset;
}

}  // namespace rk
