// Strings as arrays of bits. Bit 0 is the most significant bit of the first byte.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace rk::bits {

// Bits [first, last), all inside the string.
struct Range {
  uint64_t first = 0;
  uint64_t last = 0;
};

// Bits past the end are zero.
inline bool get(std::string_view bytes, uint64_t position) {
  return position / 8 < bytes.size() && (bytes[position / 8] & 0x80 >> position % 8) != 0;
}

inline void set(std::span<char> bytes, uint64_t position, bool bit) {
  const int mask = 0x80 >> position % 8;
  bytes[position / 8] = static_cast<char>(bit ? bytes[position / 8] | mask : bytes[position / 8] & ~mask);
}

uint64_t count_ones(std::string_view bytes, Range range);
std::optional<uint64_t> find_first(std::string_view bytes, Range range, bool bit);

enum class Operation {
  kAnd,
  kOr,
  kXor,
  kNot,
  kOnlyInFirst,
  kOnlyInOthers,
  kInFirstAndAnother,
  kInExactlyOne,
};

// Fills `out`, which may itself be one of the sources. Shorter sources are padded with zeros.
void combine(Operation operation, std::span<const std::string_view> sources, std::span<char> out);

enum class Overflow { kWrap, kSaturate, kFail };

// An integer at any bit offset, most significant bit first: 1 to 64 bits if signed, 1 to 63 if not.
struct Field {
  uint64_t end_byte() const { return (offset + width + 7) / 8; }

  // Bits past the end are zero.
  int64_t read(std::string_view bytes) const;
  // `bytes` must reach end_byte().
  void write(std::span<char> bytes, int64_t value) const;
  // What the field holds when given `value`; nothing if that does not fit and `overflow` is kFail.
  std::optional<int64_t> fit(__int128_t value, Overflow overflow) const;

  uint64_t offset = 0;
  unsigned width = 0;
  bool is_signed = false;
};

}  // namespace rk::bits
