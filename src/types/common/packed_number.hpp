// What lets packed values keep an integer in fewer bytes than its digits.
#pragma once

#include <bit>
#include <optional>

#include "redkite/base/bytes.hpp"
#include "redkite/base/numbers.hpp"

namespace rk {

// to_integer, which first rules out most other text without a branch for each character.
inline std::optional<int64_t> number_to_pack(std::string_view text) {
  constexpr uint64_t kOnlyInLetters = 0x4040404040404040;
  if (text.size() >= 8 && (load<uint64_t>(text.data()) & kOnlyInLetters) != 0) return std::nullopt;
  return to_integer(text);
}

// How many bytes hold a number and its sign.
inline size_t signed_width(int64_t number) {
  return std::bit_width(static_cast<uint64_t>(number < 0 ? ~number : number)) / 8 + 1;
}

// Loads the word that ends with a number of one to eight bytes, so that one shift both drops the rest and
// extends the sign. The seven bytes before the number must be readable, as an entry's or chunk's header is.
inline int64_t load_signed(const char* data, size_t width) {
  return load<int64_t>(data + width - sizeof(int64_t)) >> (64 - 8 * width);
}

}  // namespace rk
