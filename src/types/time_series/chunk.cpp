#include "types/time_series/chunk.hpp"

#include <array>
#include <utility>

#include "redkite/rdb/module.hpp"

namespace rk::series {
namespace {

// The width of a change in the gap, by the number of one bits before it.
constexpr std::array<unsigned, 7> kGapWidths = {0, 5, 8, 11, 15, 32, 64};
constexpr unsigned kMostOnes = 6;
constexpr unsigned kWindowBits = 11;  // Five for the leading zeros, and six for the length.
constexpr unsigned kRawSampleBits = 128;
constexpr size_t kMostLoadedBytes = size_t{64} << 20;

// The width is from 1 to 64.
uint64_t low_bits(uint64_t word, unsigned width) { return word & (~uint64_t{0} >> (64 - width)); }

uint64_t word_at(const uint64_t* words, size_t bit) {
  return words[bit / 64] >> bit % 64 | words[bit / 64 + 1] << 1 << (63 - bit % 64);
}

unsigned ones_for(int64_t change) {
  if (change == 0) return 0;
  const unsigned width = std::bit_width(static_cast<uint64_t>(change < 0 ? ~change : change)) + 1;
  unsigned ones = 1;
  while (kGapWidths[ones] < width) ++ones;
  return ones;
}

std::string_view bytes_at(const void* data, size_t size) { return {static_cast<const char*>(data), size}; }

}  // namespace

Chunk::Chunk(Encoding encoding, Sample first) : first_(first), end_(start()), encoding_(encoding) {
  if (encoding == Encoding::kCompressed) return;
  make_room(kRawSampleBits);
  put(end_.time, 64);
  put(end_.value, 64);
}

Shared<Chunk> Chunk::of(Encoding encoding, std::span<const Sample> samples) {
  auto shared = Shared<Chunk>::make(encoding, samples.front());
  Chunk& chunk = shared.change();
  chunk.words_.reserve(2 * samples.size());
  for (const Sample sample : samples.subspan(1)) chunk.append(sample, kNoLimit);
  chunk.shrink();
  return shared;
}

inline void Chunk::make_room(size_t bits) {
  const size_t needed = (end_.bits + bits) / 64 + 2;
  if (needed > words_.capacity()) words_.reserve(needed + needed / 8 + 2);
  while (words_.size() < needed) words_.push_back(0);
}

inline void Chunk::put(uint64_t field, unsigned width) {
  words_[end_.bits / 64] |= field << end_.bits % 64;
  words_[end_.bits / 64 + 1] |= field >> 1 >> (63 - end_.bits % 64);
  end_.bits += width;
}

bool Chunk::append(Sample sample, size_t most_bytes) {
  const auto value = std::bit_cast<uint64_t>(sample.value);
  const uint64_t gap = sample.time - end_.time;
  const uint64_t difference = value ^ end_.value;
  const unsigned ones = ones_for(static_cast<int64_t>(gap - end_.gap));
  const unsigned prefix_width = std::min(ones + 1, kMostOnes);
  const unsigned leading = std::min(std::countl_zero(difference), 31);
  const unsigned trailing = std::countr_zero(difference);
  const unsigned old_window = 64 - end_.leading - end_.trailing;
  const unsigned new_window = 64 - leading - trailing;
  const bool keeps_window =
      leading >= end_.leading && trailing >= end_.trailing && old_window < new_window + kWindowBits;
  const unsigned value_bits =
      difference == 0 ? 1 : 2 + (keeps_window ? old_window : new_window + kWindowBits);
  const bool is_raw = encoding_ == Encoding::kUncompressed;
  const size_t bits = is_raw ? kRawSampleBits : prefix_width + kGapWidths[ones] + value_bits;
  if (end_.bits + bits > most_bytes * 8) return false;

  make_room(bits);
  before_last_ = end_;
  if (is_raw) {
    put(sample.time, 64);
    put(value, 64);
  } else {
    put((1U << ones) - 1, prefix_width);
    if (ones > 0) put(low_bits(gap - end_.gap, kGapWidths[ones]), kGapWidths[ones]);
    if (difference == 0) {
      ++end_.bits;
    } else if (keeps_window) {
      put(0b01, 2);
      put(difference >> end_.trailing, old_window);
    } else {
      put(0b11 | leading << 2 | (new_window - 1) << 7, 2 + kWindowBits);
      put(difference >> trailing, new_window);
      end_.leading = leading;
      end_.trailing = trailing;
    }
  }
  end_.time = sample.time;
  end_.gap = gap;
  end_.value = value;
  ++count_;
  return true;
}

void Chunk::replace_last(double value) {
  const Time time = end_.time;
  if (count_ == 1) {
    first_.value = value;
    end_.value = std::bit_cast<uint64_t>(value);
    if (encoding_ == Encoding::kUncompressed) words_[1] = end_.value;
    return;
  }
  cut_after(before_last_);
  --count_;
  append({time, value}, kNoLimit);
}

void Chunk::cut_after(Position last) {
  end_ = last;
  words_.resize(end_.bits / 64 + 1);
  words_.back() &= (uint64_t{1} << end_.bits % 64) - 1;
  words_.push_back(0);
}

// Reads at most 147 bits, whatever they are.
[[gnu::always_inline]] inline void Chunk::advance(Position& at) const {
  uint64_t word = word_at(words_.data(), at.bits);
  if ((word & 1) == 0) {
    ++at.bits;
    word >>= 1;
  } else {
    const unsigned ones = std::min<unsigned>(std::countr_one(word), kMostOnes);
    const unsigned unused = 64 - kGapWidths[ones];
    at.bits += std::min(ones + 1, kMostOnes);
    at.gap += static_cast<int64_t>(word_at(words_.data(), at.bits) << unused) >> unused;
    at.bits += kGapWidths[ones];
    word = word_at(words_.data(), at.bits);
  }
  at.time += at.gap;
  ++at.bits;
  if ((word & 1) == 0) return;
  ++at.bits;
  if ((word & 2) != 0) {
    at.leading = word >> 2 & 31;
    at.trailing = std::max(63 - at.leading - static_cast<int>(word >> 7 & 63), 0);
    at.bits += kWindowBits;
  }
  const unsigned width = 64 - at.leading - at.trailing;
  if (width == 0) return;
  at.value ^= low_bits(word_at(words_.data(), at.bits), width) << at.trailing;
  at.bits += width;
}

void Chunk::read(Time from, Time to, Samples& out) const {
  if (from > end_.time || to < first_.time) return;
  if (from == end_.time) return out.push_back(last());
  if (encoding_ == Encoding::kUncompressed) {
    for (size_t i = 0; i < count_ && words_[2 * i] <= to; ++i) {
      if (words_[2 * i] >= from) out.push_back({words_[2 * i], std::bit_cast<double>(words_[2 * i + 1])});
    }
    return;
  }
  decode(start(), from, to, out);
}

void Chunk::decode(Position at, Time from, Time to, Samples& out) const {
  const Time last_time = end_.time;
  if (from > last_time) return;
  while (at.time < from) advance(at);
  // Samples gather in a local array first, so that the loop need not tend the vector.
  std::array<Sample, 64> batch;
  size_t count = 0;
  for (; at.time <= to; advance(at)) {
    batch[count++] = {at.time, std::bit_cast<double>(at.value)};
    if (at.time == last_time) break;
    if (count < batch.size()) continue;
    out.insert(out.end(), batch.begin(), batch.end());
    count = 0;
  }
  out.insert(out.end(), batch.data(), batch.data() + count);
}

void Chunk::replace(Time from, Time to, std::span<const Sample> fresh) {
  Position last_kept = start();
  Position before_it = last_kept;
  uint32_t kept_count = 1;
  for (Position next = last_kept; kept_count < count_; ++kept_count) {
    advance(next);
    if (next.time >= from) break;
    before_it = std::exchange(last_kept, next);
  }
  Samples rest(fresh.begin(), fresh.end());
  rest.reserve(fresh.size() + count_ - kept_count);
  decode(last_kept, to + 1, kLatest, rest);
  cut_after(last_kept);
  before_last_ = before_it;
  count_ = kept_count;
  for (const Sample sample : rest) append(sample, kNoLimit);
}

void Chunk::save(rdb::ModuleOutput& out) const {
  static constexpr uint64_t kNoBits = 0;
  if (encoding_ == Encoding::kUncompressed) {
    for (const uint64_t number : {first_.time, uint64_t{count_}, used_bytes()}) out.number(number);
    return out.string(bytes_at(words_.data(), used_bytes()));
  }
  const std::string_view stream =
      words_.empty() ? bytes_at(&kNoBits, 8) : bytes_at(words_.data(), words_.size() * 8);
  for (const uint64_t number :
       std::array<uint64_t, 10>{stream.size(), count_, end_.bits, start().value, first_.time, end_.time,
                                end_.gap, end_.value, end_.leading, end_.trailing})
    out.number(number);
  out.string(stream);
}

void Chunk::save_empty(rdb::ModuleOutput& out, Encoding encoding, size_t bytes) {
  if (encoding == Encoding::kUncompressed) {
    for (const uint64_t number : std::array<uint64_t, 3>{0, 0, bytes}) out.number(number);
  } else {
    for (const uint64_t number : std::array<uint64_t, 10>{bytes, 0, 0, 0, 0, 0, 0, 0, 32, 32})
      out.number(number);
  }
  out.string(std::string(bytes, '\0'));
}

Shared<Chunk> Chunk::load(rdb::ModuleInput& in, Encoding encoding) {
  constexpr const char* kDamaged = "a chunk of a time series is damaged";
  std::array<uint64_t, 10> head{};
  for (size_t i = 0; i < (encoding == Encoding::kCompressed ? head.size() : 3); ++i) head[i] = in.number();
  const std::string_view stream = in.string();
  const uint64_t count = head[1];
  rdb::require(stream.size() <= kMostLoadedBytes, kDamaged);
  if (count == 0) return {};

  if (encoding == Encoding::kUncompressed) {
    rdb::require(count <= stream.size() / sizeof(Sample), kDamaged);
    Samples samples(count);
    std::memcpy(samples.data(), stream.data(), count * sizeof(Sample));
    for (size_t i = 0; i < count; ++i)
      rdb::require(samples[i].time <= kLatest && (i == 0 || samples[i].time > samples[i - 1].time), kDamaged);
    return of(encoding, samples);
  }

  // The rest of the head follows from the stream, which is believed instead.
  const uint64_t bits = head[2];
  rdb::require(bits <= stream.size() * 8 && head[4] <= kLatest, kDamaged);
  auto shared = Shared<Chunk>::make(encoding, Sample{head[4], std::bit_cast<double>(head[3])});
  if (count == 1) return shared;
  Chunk& chunk = shared.change();
  chunk.words_.resize(bits / 64 + 5);  // With room for a last sample that runs over.
  std::memcpy(chunk.words_.data(), stream.data(), (bits + 7) / 8);
  for (; chunk.count_ < count; ++chunk.count_) {
    chunk.before_last_ = chunk.end_;
    chunk.advance(chunk.end_);
    rdb::require(
        chunk.end_.bits <= bits && chunk.end_.time > chunk.before_last_.time && chunk.end_.time <= kLatest,
        kDamaged);
  }
  chunk.cut_after(chunk.end_);
  return shared;
}

}  // namespace rk::series
