#include "redkite/rdb/input.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include <lzf.h>

namespace rk::rdb {
namespace {

// An entry keeps its sizes in 32 bits.
constexpr uint64_t kLongestString = INT32_MAX;

}  // namespace

char* Scratch::take(size_t size) {
  if (size > room_size_) {
    room_size_ = std::max(size, kBlockBytes);
    room_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(room_size_)).get();
  }
  room_size_ -= size;
  return std::exchange(room_, room_ + size);
}

std::string_view Scratch::print(int64_t number) {
  constexpr size_t kMostDigits = 20;
  char* text = take(kMostDigits);
  return {text, std::to_chars(text, text + kMostDigits, number).ptr};
}

uint64_t Input::length_from(uint8_t first) {
  if (first < kLength14) return first;
  if (first < kLength32) return (first - kLength14) << 8 | byte();
  if (first == kLength32) return __builtin_bswap32(fixed<uint32_t>());
  require(first == kLength64, "a length is malformed");
  return __builtin_bswap64(fixed<uint64_t>());
}

std::string_view Input::long_string(uint8_t first) {
  if (first == kInteger8) return scratch_.print(fixed<int8_t>());
  if (first == kInteger16) return scratch_.print(fixed<int16_t>());
  if (first == kInteger32) return scratch_.print(fixed<int32_t>());
  if (first == kCompressed) return decompress();
  const uint64_t size = length_from(first);
  require(size <= kLongestString, "a string is over 2 GB");
  return bytes(size);
}

std::string_view Input::decompress() {
  // Three bytes of LZF repeat at most 264.
  constexpr uint64_t kBestRatio = 88;
  const uint64_t packed_size = length();
  const uint64_t size = length();
  require(
      packed_size <= kLongestString && size > 0 && size <= std::min(kLongestString, packed_size * kBestRatio),
      "a compressed string has an impossible size");
  const std::string_view packed = bytes(packed_size);
  char* text = scratch_.take(size);
  require(lzf_decompress(packed.data(), packed.size(), text, size) == size, "a compressed string is damaged");
  return {text, size};
}

}  // namespace rk::rdb
