// Numbers in seven bits a byte, lowest first. Only for bytes that the server itself has written.
#pragma once

#include <bit>
#include <cstdint>
#include <iterator>
#include <string>

namespace rk {

inline size_t varint_size(uint64_t number) { return (std::bit_width(number | 1) + 6) / 7; }

// Gives the end of what it wrote.
template <std::output_iterator<char> Out>
Out put_varint(Out to, uint64_t number) {
  for (; number >= 0x80; number >>= 7) *to++ = static_cast<char>(number | 0x80);
  *to++ = static_cast<char>(number);
  return to;
}

inline void append_varint(std::string& out, uint64_t number) { put_varint(std::back_inserter(out), number); }

inline uint64_t take_varint(const char*& at) {
  uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at++);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
}

}  // namespace rk
