#include "types/bitmap/bits.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "redkite/base/bytes.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/widest_instructions.hpp"

namespace rk::bits {
namespace {

// Passing one by value differs between processors.
using Lanes [[gnu::vector_size(32), gnu::may_alias]] = uint64_t;
// The same at any address. Use it only through pointers: `auto` forgets the alignment, and in clang so does a
// reference parameter.
using LooseLanes [[gnu::aligned(1)]] = Lanes;

constexpr size_t kBlockLanes = 64;
constexpr size_t kBlockBytes = kBlockLanes * sizeof(Lanes);

[[gnu::always_inline]] inline uint64_t ones_in(const Lanes& lanes) {
  return __builtin_popcountll(lanes[0]) + __builtin_popcountll(lanes[1]) + __builtin_popcountll(lanes[2]) +
         __builtin_popcountll(lanes[3]);
}

// A full adder at every bit position: adds `a` and `b` to `sum`.
[[gnu::always_inline]] inline void add(Lanes& carry, Lanes& sum, const Lanes& a, const Lanes& b) {
  const Lanes half = sum ^ a;
  carry = (sum & a) | (half & b);
  sum = half ^ b;
}

[[gnu::always_inline]] inline void add_pair(Lanes& carry, Lanes& sum, const LooseLanes* pair) {
  const Lanes a = pair[0];
  const Lanes b = pair[1];
  add(carry, sum, a, b);
}

// Harley and Seal's method: adders reduce eight vectors to one carry, and only that has its bits counted.
RK_WIDEST_INSTRUCTIONS uint64_t count_in_bytes(const char* data, size_t size) {
  // The processor's own prefetcher takes a while to start, and does not run far enough ahead.
  constexpr size_t kAheadBytes = 4096;
  for (size_t at = 0; at < std::min(size, kAheadBytes); at += 64) prefetch_line(data + at);
  uint64_t total = 0;
  Lanes ones{}, twos{}, fours{};
  for (; size >= 8 * sizeof(Lanes); data += 8 * sizeof(Lanes), size -= 8 * sizeof(Lanes)) {
    const LooseLanes* in = reinterpret_cast<const LooseLanes*>(data);
    if (size > kAheadBytes + 8 * sizeof(Lanes)) {
      for (size_t at = 0; at < 8 * sizeof(Lanes); at += 64) prefetch_line(data + kAheadBytes + at);
    }
    Lanes twos_a, twos_b, fours_a, fours_b, eights;
    add_pair(twos_a, ones, &in[0]);
    add_pair(twos_b, ones, &in[2]);
    add(fours_a, twos, twos_a, twos_b);
    add_pair(twos_a, ones, &in[4]);
    add_pair(twos_b, ones, &in[6]);
    add(fours_b, twos, twos_a, twos_b);
    add(eights, fours, fours_a, fours_b);
    total += 8 * ones_in(eights);
  }
  total += 4 * ones_in(fours) + 2 * ones_in(twos) + ones_in(ones);
  for (; size >= 8; data += 8, size -= 8) total += __builtin_popcountll(load<uint64_t>(data));
  for (; size > 0; ++data, --size) total += __builtin_popcount(load<uint8_t>(data));
  return total;
}

// How many leading bytes equal those of `filler`, which are all alike.
RK_WIDEST_INSTRUCTIONS size_t span_of(const char* data, size_t size, uint64_t filler) {
  size_t at = 0;
  for (; at + 4 * sizeof(Lanes) <= size; at += 4 * sizeof(Lanes)) {
    const LooseLanes* in = reinterpret_cast<const LooseLanes*>(data + at);
    const Lanes other = (in[0] ^ filler) | (in[1] ^ filler) | (in[2] ^ filler) | (in[3] ^ filler);
    if ((other[0] | other[1] | other[2] | other[3]) != 0) break;
  }
  while (at + 8 <= size && load<uint64_t>(data + at) == filler) at += 8;
  while (at < size && data[at] == static_cast<char>(filler)) ++at;
  return at;
}

// Part of a source, read in place unless the source ends inside it.
class Window {
 public:
  Window(size_t offset, size_t lanes) : offset_(offset), size_(lanes * sizeof(Lanes)) {}

  const LooseLanes* onto(std::string_view source) {
    source.remove_prefix(std::min(offset_, source.size()));
    if (source.size() >= size_) return reinterpret_cast<const LooseLanes*>(source.data());
    std::fill(std::ranges::copy(source, padded_).out, padded_ + size_, 0);
    return reinterpret_cast<const LooseLanes*>(padded_);
  }

 private:
  size_t offset_;
  size_t size_;
  alignas(32) char padded_[kBlockBytes];
};

// `seen` has the bits of all the sources folded in so far; only kInExactlyOne keeps it.
RK_WIDEST_INSTRUCTIONS void fold(Operation operation, Lanes* result, Lanes* seen, const LooseLanes* in,
                                 size_t n) {
  switch (operation) {
    case Operation::kAnd:
    case Operation::kInFirstAndAnother:
      for (size_t i = 0; i < n; ++i) result[i] &= in[i];
      break;
    case Operation::kOr:
      for (size_t i = 0; i < n; ++i) result[i] |= in[i];
      break;
    case Operation::kXor:
      for (size_t i = 0; i < n; ++i) result[i] ^= in[i];
      break;
    case Operation::kNot:
      for (size_t i = 0; i < n; ++i) result[i] = ~in[i];
      break;
    case Operation::kOnlyInFirst:
      for (size_t i = 0; i < n; ++i) result[i] = in[i] & ~result[i];
      break;
    case Operation::kOnlyInOthers:
      for (size_t i = 0; i < n; ++i) result[i] &= ~in[i];
      break;
    case Operation::kInExactlyOne:
      for (size_t i = 0; i < n; ++i) {
        result[i] = (result[i] & ~in[i]) | (in[i] & ~seen[i]);
        seen[i] |= in[i];
      }
  }
}

bool sets_first_against_others(Operation operation) {
  return operation == Operation::kOnlyInFirst || operation == Operation::kOnlyInOthers ||
         operation == Operation::kInFirstAndAnother;
}

// The bits of a range's first and last byte that belong to it.
uint8_t head_mask(Range range) { return 0xff >> range.first % 8; }
uint8_t tail_mask(Range range) { return 0xff00 >> ((range.last - 1) % 8 + 1); }

// The bytes that a field touches, as one big-endian number.
__uint128_t covering_bytes(const Field& field, std::string_view bytes) {
  __uint128_t value = 0;
  for (uint64_t at = field.offset / 8; at < field.end_byte(); ++at) {
    value = value << 8 | (at < bytes.size() ? static_cast<uint8_t>(bytes[at]) : 0);
  }
  return value;
}

unsigned bits_after(const Field& field) { return field.end_byte() * 8 - field.offset - field.width; }

int64_t wrap(const Field& field, uint64_t value) {
  const unsigned unused = 64 - field.width;
  return field.is_signed ? static_cast<int64_t>(value << unused) >> unused : value << unused >> unused;
}

}  // namespace

uint64_t count_ones(std::string_view bytes, Range range) {
  if (range.first >= range.last) return 0;
  bytes = bytes.substr(range.first / 8, (range.last + 7) / 8 - range.first / 8);
  const auto outside = [](char byte, uint8_t mask) { return std::popcount<uint8_t>(byte & ~mask); };
  return count_in_bytes(bytes.data(), bytes.size()) - outside(bytes.front(), head_mask(range)) -
         outside(bytes.back(), tail_mask(range));
}

std::optional<uint64_t> find_first(std::string_view bytes, Range range, bool bit) {
  if (range.first >= range.last) return std::nullopt;
  const uint64_t filler = bit ? 0 : ~uint64_t{0};
  const size_t end = (range.last + 7) / 8;
  size_t at = range.first / 8;
  uint8_t wanted = (bytes[at] ^ filler) & head_mask(range);
  if (wanted == 0) {
    at += 1 + span_of(bytes.data() + at + 1, end - at - 1, filler);
    if (at == end) return std::nullopt;
    wanted = bytes[at] ^ filler;
  }
  const uint64_t position = at * 8 + std::countl_zero(wanted);
  return position < range.last ? std::optional(position) : std::nullopt;
}

// A block at a time, so that the partial result stays in the processor's nearest cache.
void combine(Operation operation, std::span<const std::string_view> sources, std::span<char> out) {
  const bool first_apart = sets_first_against_others(operation);
  std::vector<std::string_view> folded(sources.begin() + (first_apart ? 1 : 0), sources.end());
  for (size_t offset = 0; offset < out.size(); offset += kBlockBytes) {
    // Sources that have ended are all zeros, and one has the same effect as many.
    const auto has_ended = [offset](std::string_view source) { return source.size() <= offset; };
    if (std::erase_if(folded, has_ended) > 0) folded.emplace_back();
    const size_t size = std::min(kBlockBytes, out.size() - offset);
    const size_t lanes = (size + sizeof(Lanes) - 1) / sizeof(Lanes);
    Window window(offset, lanes);
    alignas(32) Lanes result[kBlockLanes];
    alignas(32) Lanes seen[kBlockLanes];
    std::memcpy(result, window.onto(folded[0]), lanes * sizeof(Lanes));
    if (operation == Operation::kInExactlyOne) std::memcpy(seen, result, lanes * sizeof(Lanes));
    for (const std::string_view source : std::span(folded).subspan(1)) {
      fold(first_apart ? Operation::kOr : operation, result, seen, window.onto(source), lanes);
    }
    if (first_apart || operation == Operation::kNot)
      fold(operation, result, seen, window.onto(sources[0]), lanes);
    std::memcpy(out.data() + offset, result, size);
  }
}

int64_t Field::read(std::string_view bytes) const {
  return wrap(*this, covering_bytes(*this, bytes) >> bits_after(*this));
}

void Field::write(std::span<char> bytes, int64_t value) const {
  RK_CHECK(bytes.size() >= end_byte());
  const __uint128_t mask = ((__uint128_t{1} << width) - 1) << bits_after(*this);
  __uint128_t covering = covering_bytes(*this, {bytes.data(), bytes.size()}) & ~mask;
  covering |= static_cast<__uint128_t>(value) << bits_after(*this) & mask;
  for (uint64_t at = end_byte(); at-- > offset / 8; covering >>= 8) bytes[at] = static_cast<char>(covering);
}

std::optional<int64_t> Field::fit(__int128_t value, Overflow overflow) const {
  const __int128_t highest = (__int128_t{1} << (is_signed ? width - 1 : width)) - 1;
  const __int128_t nearest = std::clamp(value, is_signed ? -highest - 1 : 0, highest);
  if (nearest == value || overflow == Overflow::kSaturate) return nearest;
  if (overflow == Overflow::kFail) return std::nullopt;
  return wrap(*this, value);
}

}  // namespace rk::bits
