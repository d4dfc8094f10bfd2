// The two floats of 16 bits, which C++20 lacks. Narrowing rounds to the nearest, and a tie to the even.
#pragma once

#include <bit>
#include <cstdint>

namespace rk {

inline constexpr uint32_t kFloatSign = 0x8000'0000;
inline constexpr uint32_t kFloatInfinity = 0x7f80'0000;

// The high half of a float.
struct Bfloat16 {
  static Bfloat16 nearest(float number) {
    const auto wide = std::bit_cast<uint32_t>(number);
    const uint32_t rounded = wide + 0x7fff + (wide >> 16 & 1);
    const bool is_nan = (wide & ~kFloatSign) > kFloatInfinity;
    return {static_cast<uint16_t>((is_nan ? wide | 0x40'0000 : rounded) >> 16)};
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

// IEEE 754's: a sign, five bits of exponent and ten of fraction.
struct Float16 {
  static constexpr uint32_t kInfinity = 0x7c00;
  static constexpr int kDroppedBits = 13;
  static constexpr uint32_t kBiasGap = (127 - 15) << 23;

  static Float16 nearest(float number) {
    const uint32_t sign = std::bit_cast<uint32_t>(number) >> 16 & 0x8000;
    const uint32_t wide = std::bit_cast<uint32_t>(number) & ~kFloatSign;
    const auto size = std::bit_cast<float>(wide);
    uint32_t narrow = (wide - kBiasGap + 0xfff + (wide >> kDroppedBits & 1)) >> kDroppedBits;
    // The last bit of a half is worth as much as that of a subnormal, so the addition does the rounding.
    if (size < 0x1p-14F) narrow = std::bit_cast<uint32_t>(size + 0.5F) - std::bit_cast<uint32_t>(0.5F);
    if (size >= 0x1p16F) narrow = kInfinity;
    if (wide > kFloatInfinity) narrow = kInfinity | 0x200;
    return {static_cast<uint16_t>(sign | narrow)};
  }
  explicit operator float() const {
    const uint32_t narrow = bits & 0x7fffU;
    uint32_t wide = std::bit_cast<uint32_t>(std::bit_cast<float>(narrow << kDroppedBits) * 0x1p112F);
    if (narrow >= kInfinity) wide |= kFloatInfinity;
    return std::bit_cast<float>(wide | (bits & 0x8000U) << 16);
  }

  uint16_t bits;
};

}  // namespace rk
