#include "redkite/base/hash_slot.hpp"

#include <array>

namespace rk {
namespace {

constexpr size_t kCrcStepBytes = 8;

// [n][byte] is the CRC-16 (XMODEM) of that byte and then n zeros. A CRC is linear, so that of eight bytes is
// the sum of eight lookups, none of which waits for another.
constexpr auto kCrcTables = [] {
  constexpr uint16_t kPolynomial = 0x1021;
  std::array<std::array<uint16_t, 256>, kCrcStepBytes> tables{};
  for (int byte = 0; byte < 256; ++byte) {
    uint16_t crc = byte << 8;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc << 1) ^ ((crc & 0x8000) != 0 ? kPolynomial : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

template <size_t kBytes>
uint16_t advance_crc(uint16_t crc, std::string_view& bytes) {
  const auto byte = [bytes](size_t index) { return static_cast<uint8_t>(bytes[index]); };
  uint16_t next = kCrcTables[kBytes - 1][byte(0) ^ crc >> 8];
  if constexpr (kBytes == 1) {
    next ^= crc << 8;
  } else {
    next ^= kCrcTables[kBytes - 2][byte(1) ^ (crc & 255)];
  }
  for (size_t index = 2; index < kBytes; ++index) next ^= kCrcTables[kBytes - 1 - index][byte(index)];
  bytes.remove_prefix(kBytes);
  return next;
}

uint16_t crc16(std::string_view bytes) {
  uint16_t crc = 0;
  while (bytes.size() >= kCrcStepBytes) crc = advance_crc<kCrcStepBytes>(crc, bytes);
  if (bytes.size() >= 4) crc = advance_crc<4>(crc, bytes);
  if (bytes.size() >= 2) crc = advance_crc<2>(crc, bytes);
  return bytes.empty() ? crc : advance_crc<1>(crc, bytes);
}

}  // namespace

std::optional<std::string_view> hash_tag_of(std::string_view key) {
  const size_t open = key.find('{');
  if (open == std::string_view::npos) return std::nullopt;
  const size_t close = key.find('}', open);
  if (close == std::string_view::npos || close == open + 1) return std::nullopt;
  return key.substr(open + 1, close - open - 1);
}

HashSlot hash_slot_of(std::string_view key) { return crc16(hash_tag_of(key).value_or(key)) % kHashSlotCount; }

}  // namespace rk
