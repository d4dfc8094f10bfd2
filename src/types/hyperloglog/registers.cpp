#include "types/hyperloglog/registers.hpp"

#include <algorithm>

#include "redkite/base/bytes.hpp"
#include "redkite/base/widest_instructions.hpp"

namespace rk::hyperloglog {
namespace dense {
namespace {

// The first of two bytes that hold a register. The last register would otherwise reach past the end.
size_t pair_offset(size_t index) { return std::min(index * 6 / 8, kBytes - 2); }
unsigned shift_in_pair(size_t index) { return index * 6 - pair_offset(index) * 8; }

// For each 16-bit word of a stretch, the bits of one register that lies wholly in it. The pattern repeats
// every three words, and a stretch is three of the widest vectors.
using Masks = std::array<uint16_t, 96>;

constexpr Masks repeated(std::array<uint16_t, 3> pattern) {
  Masks masks{};
  for (size_t word = 0; word < masks.size(); ++word) masks[word] = pattern[word % 3];
  return masks;
}

constexpr Masks kLowerRegisters = repeated({0x003f, 0x00fc, 0x03f0});
constexpr Masks kUpperRegisters = repeated({0x0fc0, 0x3f00, 0xfc00});
// The rest straddle two words, and so lie within the words that start a byte later.
constexpr Masks kStraddlingRegisters = repeated({0x03f0, 0x0fc0, 0});

// Two words that differ in only one register compare as that register does, so nothing needs unpacking.
template <const Masks&... kMasks>
[[gnu::always_inline]] inline void raise_words(char* __restrict to, const char* __restrict from,
                                               size_t count) {
  for (size_t i = 0; i < count; ++i) {
    auto word = load<uint16_t>(to + 2 * i);
    const uint16_t differences = word ^ load<uint16_t>(from + 2 * i);
    ((word = std::max<uint16_t>(word, word ^ (differences & kMasks[i]))), ...);
    store(to + 2 * i, word);
  }
}

RK_WIDEST_INSTRUCTIONS void raise_all(char* to, const char* from) {
  constexpr size_t kStretch = sizeof(Masks);
  for (size_t at = 0; at < kBytes; at += kStretch) {
    raise_words<kLowerRegisters, kUpperRegisters>(to + at, from + at, kStretch / 2);
  }
  size_t at = 1;
  for (; at + kStretch < kBytes; at += kStretch) {
    raise_words<kStraddlingRegisters>(to + at, from + at, kStretch / 2);
  }
  raise_words<kStraddlingRegisters>(to + at, from + at, kStretch / 2 - 1);
}

// Few ranks occur, so comparing whole vectors with each of them beats tallying the registers one by one.
RK_WIDEST_INSTRUCTIONS void count_ranks(const uint8_t* bytes, Histogram& histogram) {
  constexpr size_t kGroups = 1024;  // Of four registers.
  constexpr size_t kLanes = 64;
  for (const uint8_t* end = bytes + kBytes; bytes != end; bytes += 3 * kGroups) {
    alignas(kLanes) uint8_t ranks[4 * kGroups];
    for (size_t i = 0; i < kGroups; ++i) {
      const uint8_t* group = bytes + 3 * i;
      ranks[i] = group[0] & 63;
      ranks[kGroups + i] = group[0] >> 6 | (group[1] & 15) << 2;
      ranks[2 * kGroups + i] = group[1] >> 4 | (group[2] & 3) << 4;
      ranks[3 * kGroups + i] = group[2] >> 2;
    }
    uint8_t rank = UINT8_MAX;
    for (const uint8_t held : ranks) rank = std::min(rank, held);
    for (size_t uncounted = sizeof ranks; uncounted > 0; ++rank) {
      uint16_t count = 0;
      for (size_t lane = 0; lane < kLanes; ++lane) {
        uint8_t in_lane = 0;
#pragma GCC unroll 64
        for (size_t at = 0; at < sizeof ranks; at += kLanes) in_lane += ranks[at + lane] == rank ? 1 : 0;
        count += in_lane;
      }
      histogram[rank] += count;
      uncounted -= count;
    }
  }
}

}  // namespace

uint8_t get(const char* bytes, size_t index) {
  return load<uint16_t>(bytes + pair_offset(index)) >> shift_in_pair(index) & 63;
}

void set(char* bytes, size_t index, uint8_t rank) {
  char* pair = bytes + pair_offset(index);
  store<uint16_t>(pair, load<uint16_t>(pair) ^ (get(bytes, index) ^ rank) << shift_in_pair(index));
}

void merge_into(Registers& registers, const char* bytes) { raise_all(registers.data(), bytes); }

Histogram histogram_of(const Registers& registers) {
  Histogram histogram{};
  count_ranks(reinterpret_cast<const uint8_t*>(registers.data()), histogram);
  return histogram;
}

}  // namespace dense

namespace sparse {
namespace {

constexpr uint64_t kLowBits = 0x0101010101010101;
constexpr uint64_t kHighBits = kLowBits << 7;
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

bool merge_into(Registers& registers, Histogram& histogram, std::string_view codes) {
  size_t index = 0;
  for (size_t offset = 0; offset < codes.size();) {
    const Code code = Code::at(codes, offset);
    if (code.size == 0 || index + code.length > kRegisterCount) return false;
    for (size_t i = index; code.rank != 0 && i < index + code.length; ++i) {
      const uint8_t held = dense::get(registers.data(), i);
      if (held >= code.rank) continue;
      dense::set(registers.data(), i, code.rank);
      --histogram[held];
      ++histogram[code.rank];
    }
    index += code.length;
    offset += code.size;
  }
  return index == kRegisterCount;
}

}  // namespace sparse
}  // namespace rk::hyperloglog
