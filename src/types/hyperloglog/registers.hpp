// The two ways in which a HyperLogLog stores its registers, after its header. A register holds a rank: the
// longest run of zero bits, plus one, among the hashes that chose it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "types/hyperloglog/hyperloglog.hpp"

namespace rk::hyperloglog {

// Six bits each, least significant first: four registers to three bytes.
namespace dense {

inline constexpr size_t kBytes = sizeof(Registers);

uint8_t get(const char* bytes, size_t index);
void set(char* bytes, size_t index, uint8_t rank);
void merge_into(Registers& registers, const char* bytes);
Histogram histogram_of(const Registers& registers);

}  // namespace dense

// Codes for runs of equal registers, which must cover all the registers exactly:
//
//   00llllll            l + 1 zeros
//   01llllll llllllll   l + 1 zeros
//   1rrrrrll            l + 1 registers of rank r + 1
namespace sparse {

inline constexpr std::string_view kAllZero = "\x7f\xff";

enum class Outcome { kUnchanged, kRaised, kNeedsDense, kCorrupt };

// Makes a register at least `rank`. The codes change only if that succeeds within `max_bytes`.
Outcome raise(std::string& codes, size_t index, uint8_t rank, size_t max_bytes);
// Keeps the registers' histogram true. Returns false if the codes are corrupt.
bool merge_into(Registers& registers, Histogram& histogram, std::string_view codes);

}  // namespace sparse
}  // namespace rk::hyperloglog
