#include "rdb/checksum.hpp"

#include <isa-l/crc64.h>

namespace rk::rdb {
namespace {

// Polynomials over GF(2), modulo this one, with x^0 in the top bit.
constexpr uint64_t kPolynomial = 0x95AC9329AC4BC9B5;
constexpr uint64_t kOne = uint64_t{1} << 63;

uint64_t multiply(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  for (; a != 0; a <<= 1) {
    if ((a & kOne) != 0) product ^= b;
    b = (b >> 1) ^ ((b & 1) != 0 ? kPolynomial : 0);
  }
  return product;
}

// ISA-L 2.30 picks its carry-less multiplication on any CPU with SSE4.2, though some lack the instruction.
auto* choose_crc64() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("pclmul")) return crc64_jones_refl_base;
#endif
  return crc64_jones_refl;
}

}  // namespace

uint64_t checksum(std::string_view bytes, uint64_t crc) {
  static auto* const crc64 = choose_crc64();
  // ISA-L inverts the value on the way in and out; Redis does not.
  return ~crc64(~crc, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

// The checksum is linear, and each later byte multiplies a difference by x^8.
uint64_t revise_checksum(uint64_t crc, std::string_view old_bytes, std::string_view new_bytes,
                         uint64_t bytes_after) {
  uint64_t difference = checksum(old_bytes) ^ checksum(new_bytes);
  for (uint64_t power = kOne >> 8; bytes_after != 0; bytes_after >>= 1, power = multiply(power, power)) {
    if ((bytes_after & 1) != 0) difference = multiply(difference, power);
  }
  return crc ^ difference;
}

}  // namespace rk::rdb
