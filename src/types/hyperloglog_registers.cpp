#include "types/hyperloglog_registers.hpp"

#include <algorithm>

#include "redkite/base/bytes.hpp"

namespace rk::hyperloglog {
namespace {

constexpr uint64_t kLowBits = 0x0101010101010101;
constexpr uint64_t kHighBits = kLowBits << 7;

}  // namespace

namespace dense {
namespace {

// The first of two bytes that hold a register. The last register would otherwise reach past the end.
size_t pair_offset(size_t index) { return std::min(index * 6 / 8, kBytes - 2); }
unsigned shift_in_pair(size_t index) { return index * 6 - pair_offset(index) * 8; }

}  // namespace

uint8_t get(const char* bytes, size_t index) {
  return load<uint16_t>(bytes + pair_offset(index)) >> shift_in_pair(index) & 63;
}

void set(char* bytes, size_t index, uint8_t rank) {
  char* pair = bytes + pair_offset(index);
  store<uint16_t>(pair, load<uint16_t>(pair) ^ (get(bytes, index) ^ rank) << shift_in_pair(index));
}

// Spreads eight registers at a time to a byte each, then takes the maxima in a loop that vectorizes.
void merge_into(Registers& registers, const char* bytes) {
  Registers unpacked;
  for (size_t index = 0; index < kRegisterCount; index += 8, bytes += 6) {
    uint64_t word = load<uint32_t>(bytes) & 0xffffff;
    word |= uint64_t{load<uint32_t>(bytes + 2) >> 8} << 32;
    word = (word & 0x00000fff00000fff) | (word << 4 & 0x0fff00000fff0000);
    store(&unpacked[index], (word & 0x003f003f003f003f) | (word << 2 & 0x3f003f003f003f00));
  }
  for (size_t index = 0; index < kRegisterCount; ++index) {
    registers[index] = std::max(registers[index], unpacked[index]);
  }
}

void pack(const Registers& registers, char* bytes) {
  for (size_t index = 0; index < kRegisterCount; index += 8, bytes += 6) {
    auto word = load<uint64_t>(&registers[index]);
    word = (word & 0x003f003f003f003f) | (word & 0x3f003f003f003f00) >> 2;
    word = (word & 0x00000fff00000fff) | (word & 0x0fff00000fff0000) >> 4;
    word = (word & 0xffffff) | word >> 32 << 24;
    std::memcpy(bytes, &word, 6);
  }
}

}  // namespace dense

namespace sparse {
namespace {

constexpr uint8_t kHighestRank = 32;
constexpr size_t kLongestRankRun = 4;
constexpr size_t kLongestShortZeroRun = 64;
constexpr size_t kCodesTidied = 5;

struct Code {
  // A two-byte code that is cut short has size 0.
  static Code at(std::string_view codes, size_t offset) {
    const uint8_t byte = codes[offset];
    if (byte >= 0x80) return {.rank = (byte >> 2 & 31U) + 1, .length = (byte & 3U) + 1, .size = 1};
    if (byte < 0x40) return {.length = byte + 1U, .size = 1};
    if (offset + 1 == codes.size()) return {};
    return {.length = ((byte & 63U) << 8 | static_cast<uint8_t>(codes[offset + 1])) + 1, .size = 2};
  }

  size_t rank = 0;
  size_t length = 0;
  size_t size = 0;
};

char* write_code(char* to, size_t rank, size_t length) {
  if (length == 0) return to;
  if (rank == 0 && length > kLongestShortZeroRun) *to++ = static_cast<char>(0x40 | (length - 1) >> 8);
  *to++ = static_cast<char>(rank == 0 ? length - 1 : 0x80 | (rank - 1) << 2 | (length - 1));
  return to;
}

// How many registers eight one-byte codes cover; more than exist if one of them starts a two-byte code.
size_t length_of_eight(uint64_t codes) {
  if ((~codes & codes << 1 & kHighBits) != 0) return 2 * kRegisterCount;
  const uint64_t rank_bits = (codes >> 7 & kLowBits) * 0xfc;
  const uint64_t lengths = codes & ~rank_bits;
  const uint64_t pairs = (lengths & 0x00ff00ff00ff00ff) + (lengths >> 8 & 0x00ff00ff00ff00ff);
  return (pairs * 0x0001000100010001 >> 48) + 8;
}

struct Place {
  Code code;
  size_t offset = 0;
  size_t previous_offset = 0;
  size_t first_index = 0;
};

std::optional<Place> locate(std::string_view codes, size_t index) {
  Place place;
  const auto skip = [&place](size_t size, size_t last_size, size_t length) {
    place.offset += size;
    place.previous_offset = place.offset - last_size;
    place.first_index += length;
  };
  while (place.offset < codes.size()) {
    const size_t word_end = place.offset + 8;
    if (word_end < codes.size()) {
      const size_t length = length_of_eight(load<uint64_t>(codes.data() + place.offset));
      if (place.first_index + length <= index) {
        skip(8, 1, length);
        continue;
      }
    }
    while (place.offset < std::min(word_end, codes.size())) {
      place.code = Code::at(codes, place.offset);
      if (place.code.size == 0) return std::nullopt;
      if (index < place.first_index + place.code.length) return place;
      skip(place.code.size, place.code.size, place.code.length);
    }
  }
  return std::nullopt;
}

// Joins neighbouring runs of one rank. Looking exactly this far gives the bytes that Redis gives.
void tidy(std::string& codes, size_t offset) {
  for (size_t looked = 0; looked < kCodesTidied && offset + 1 < codes.size(); ++looked) {
    const Code code = Code::at(codes, offset);
    const Code next = code.rank != 0 ? Code::at(codes, offset + 1) : Code{};
    if (code.rank != 0 && next.rank == code.rank && code.length + next.length <= kLongestRankRun) {
      write_code(&codes[offset], code.rank, code.length + next.length);
      codes.erase(offset + 1, 1);
    } else {
      offset += code.size;
    }
  }
}

}  // namespace

Outcome raise(std::string& codes, size_t index, uint8_t rank, size_t max_bytes) {
  if (rank > kHighestRank) return Outcome::kNeedsDense;
  const std::optional<Place> place = locate(codes, index);
  if (!place) return Outcome::kCorrupt;
  const Code old = place->code;
  if (old.rank >= rank) return Outcome::kUnchanged;

  char parts[5];
  char* end = write_code(parts, old.rank, index - place->first_index);
  end = write_code(end, rank, 1);
  end = write_code(end, old.rank, place->first_index + old.length - index - 1);
  const size_t size = end - parts;
  if (size > old.size && codes.size() + size - old.size > max_bytes) return Outcome::kNeedsDense;
  codes.replace(place->offset, old.size, parts, size);
  tidy(codes, place->previous_offset);
  return Outcome::kRaised;
}

bool merge_into(Registers& registers, std::string_view codes) {
  size_t index = 0;
  for (size_t offset = 0; offset < codes.size();) {
    const Code code = Code::at(codes, offset);
    if (code.size == 0 || index + code.length > kRegisterCount) return false;
    for (size_t i = index; code.rank != 0 && i < index + code.length; ++i) {
      registers[i] = std::max<uint8_t>(registers[i], code.rank);
    }
    index += code.length;
    offset += code.size;
  }
  return index == kRegisterCount;
}

}  // namespace sparse
}  // namespace rk::hyperloglog
