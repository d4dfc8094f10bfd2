#include "types/json/stored/packed.hpp"

#include <cfloat>
#include <cmath>

#include "redkite/base/check.hpp"
#include "types/json/stored/blocks.hpp"

namespace rk::json {
namespace {

constexpr size_t kStrideBytes = 64;
constexpr int kBitsPerByte = 7;
constexpr int kShortBytes = 4;  // After the mark of a float32 or a node.
constexpr int kLongBytes = 9;

// A bit for each byte of a stride.
struct Punctuation {
  uint64_t brackets = 0;
  uint64_t commas = 0;
};

inline Punctuation punctuation_of(const char* stride) {
  Punctuation found;
  for (size_t offset = 0; offset < kStrideBytes; offset += sizeof(Block)) {
    const auto block = load<Block>(stride + offset);
    found.brackets |= uint64_t{bits_of(Verdicts(block <= uint8_t{mark::kCloseObject}))} << offset;
    found.commas |= uint64_t{bits_of(Verdicts(block == uint8_t{mark::kComma}))} << offset;
  }
  return found;
}

Punctuation punctuation_of_tail(const char* at, const char* end) {
  char padded[kStrideBytes];
  std::memset(padded, ' ', sizeof padded);
  copy_bytes(padded, {at, end});
  return punctuation_of(padded);
}

// Gives `visit` each stride and the bits of the run's own commas in it, until it returns true. If it never
// does, the result is the end of the run.
inline const char* scan_run(const char* at, const char* end, auto visit) {
  size_t depth = 0;
  for (; at < end; at += kStrideBytes) {
    auto [brackets, commas] = at + kStrideBytes <= end ? punctuation_of(at) : punctuation_of_tail(at, end);
    uint64_t nested = depth > 0 ? ~uint64_t{0} : 0;
    for (; brackets != 0; brackets &= brackets - 1) {
      const int offset = std::countr_zero(brackets);
      const uint64_t from_here = ~uint64_t{0} << offset;
      const bool opens = opens_container(at[offset]);
      if (!opens && depth == 0) {
        visit(at, commas & ~nested & ~from_here);
        return at + offset;
      }
      if (depth == (opens ? 0 : 1)) nested ^= from_here;
      depth += opens ? 1 : -1;
    }
    if (visit(at, commas & ~nested)) return nullptr;
  }
  return end;
}

char* write_bits(char* to, char first_mark, uint64_t bits, int bytes) {
  *to++ = static_cast<char>(first_mark + (bits >> kBitsPerByte * bytes));
  for (int i = 0; i < bytes; ++i) *to++ = static_cast<char>(bits >> kBitsPerByte * i | 0x80);
  return to;
}

uint64_t read_bits(const char*& at, char first_mark, int bytes) {
  uint64_t bits = static_cast<uint64_t>(*at++ - first_mark) << kBitsPerByte * bytes;
  for (int i = 0; i < bytes; ++i) bits |= static_cast<uint64_t>(*at++ & 0x7F) << kBitsPerByte * i;
  return bits;
}

}  // namespace

const char* find_mark(const char* at, const char* end, char lowest, char highest) {
  return find_byte(at, end, [low = uint8_t(lowest), high = uint8_t(highest)](auto bytes) {
    return (bytes >= low) & (bytes <= high);
  });
}

const char* skip_item(const char* at, const char* end) {
  at = find_mark(at, end, mark::kOpenArray, mark::kComma);
  if (at == end || !opens_container(*at)) return at;
  return scan_run(at + 1, end, [](const char*, uint64_t) { return false; }) + 1;
}

size_t count_items(const char* at, const char* end) {
  size_t count = 1;
  scan_run(at, end, [&](const char*, uint64_t commas) {
    count += std::popcount(commas);
    return false;
  });
  return count;
}

const char* find_item(const char* at, const char* end, size_t index) {
  if (index == 0) return at;
  const char* found = nullptr;
  scan_run(at, end, [&](const char* stride, uint64_t commas) {
    const size_t count = commas == 0 ? 0 : std::popcount(commas);
    if (count < index) {
      index -= count;
      return false;
    }
    for (; index > 1; --index) commas &= commas - 1;
    found = stride + std::countr_zero(commas) + 1;
    return true;
  });
  return found;
}

const char* find_member(const char* at, const char* end, std::string_view name) {
  // The closing quote is part of the name, so it is no mere prefix that matches.
  const auto is_named = [&](const char* member) {
    return member[1] == name[1] && member + name.size() < end && same_bytes({member, name.size()}, name);
  };
  if (is_named(at)) return at;
  const char* found = nullptr;
  scan_run(at, end, [&](const char* stride, uint64_t commas) {
    for (; commas != 0 && found == nullptr; commas &= commas - 1) {
      const char* member = stride + std::countr_zero(commas) + 1;
      if (is_named(member)) found = member;
    }
    return found != nullptr;
  });
  return found;
}

char* write_float(char* to, double number) {
  RK_DCHECK(std::isfinite(number));
  if (std::abs(number) <= FLT_MAX && static_cast<float>(number) == number)
    return write_bits(to, mark::kFloat32, std::bit_cast<uint32_t>(static_cast<float>(number)), kShortBytes);
  return write_bits(to, mark::kFloat64, std::bit_cast<uint64_t>(number), kLongBytes);
}

double read_float(const char*& at) {
  if (*at < mark::kFloat32) return std::bit_cast<double>(read_bits(at, mark::kFloat64, kLongBytes));
  return std::bit_cast<float>(static_cast<uint32_t>(read_bits(at, mark::kFloat32, kShortBytes)));
}

std::string packed_float(double number) {
  char bytes[kMostFloatBytes];
  return {bytes, write_float(bytes, number)};
}

std::string node_reference(char node_mark, uint32_t node) {
  RK_CHECK(node >> kBitsPerByte * kShortBytes == 0);
  char bytes[kNodeReferenceBytes];
  return {bytes, write_bits(bytes, node_mark, node, kShortBytes)};
}

uint32_t node_at(const char* reference) { return read_bits(reference, *reference, kShortBytes); }

}  // namespace rk::json
