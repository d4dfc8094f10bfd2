// A run of samples in order of time. Its words are those of Redis's files, so saving it is a copy.
//
// A compressed chunk keeps its first sample in the header. Each later one is the change in the gap between
// times, and the value XORed with the one before. An uncompressed chunk has two words for each sample.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "redkite/base/memory/shared.hpp"
#include "types/common/chunk_allocator.hpp"

namespace rk::rdb {
class ModuleInput;
class ModuleOutput;
}  // namespace rk::rdb

namespace rk::series {

// Never above kLatest, so that a time and a duration can be added.
using Time = uint64_t;
inline constexpr Time kLatest = INT64_MAX;

struct Sample {
  Time time;
  double value;
};
using Samples = std::vector<Sample>;

enum class Encoding : uint8_t { kUncompressed, kCompressed };

class Chunk final : public Shareable, public InChunks {
 public:
  static constexpr size_t kNoLimit = SIZE_MAX / 8;

  Chunk(Encoding encoding, Sample first);
  // There is at least one sample.
  static Shared<Chunk> of(Encoding encoding, std::span<const Sample> samples);
  // Gives none for a chunk without samples. Throws FormatError.
  static Shared<Chunk> load(rdb::ModuleInput& in, Encoding encoding);
  static void save_empty(rdb::ModuleOutput& out, Encoding encoding, size_t bytes);
  void save(rdb::ModuleOutput& out) const;

  size_t size() const { return count_; }
  Sample first() const { return first_; }
  Sample last() const { return {end_.time, std::bit_cast<double>(end_.value)}; }
  size_t used_bytes() const { return (end_.bits + 7) / 8; }
  size_t memory_bytes() const { return sizeof *this + words_.capacity() * sizeof(uint64_t); }

  // Appends those samples whose times are in this range, which includes both ends.
  void read(Time from, Time to, Samples& out) const;
  // The sample is later than the last. Returns false, and adds nothing, if the chunk would grow past the
  // limit.
  bool append(Sample sample, size_t most_bytes);
  void replace_last(double value);
  // Puts `fresh` in place of the samples in this range, and codes only what follows again. The chunk is
  // compressed, and its first sample is before the range.
  void replace(Time from, Time to, std::span<const Sample> fresh);
  void shrink() { words_.shrink_to_fit(); }
  void compact(Relocator& relocator) { relocate(relocator, words_); }

 private:
  // What the coder knows after a sample.
  struct Position {
    Time time = 0;
    uint64_t gap = 0;
    uint64_t value = 0;
    uint32_t bits = 0;
    // The zeros on each side of the window in which values have lately differed.
    uint8_t leading = 32;
    uint8_t trailing = 32;
  };

  Position start() const { return {.time = first_.time, .value = std::bit_cast<uint64_t>(first_.value)}; }
  void make_room(size_t bits);
  void put(uint64_t field, unsigned width);
  void advance(Position& at) const;
  // Appends the samples from `at` on that are in this range.
  void decode(Position at, Time from, Time to, Samples& out) const;
  void cut_after(Position last);

  // Zeros follow the used bits, to the end of at least one more word, so that any field is read in one way.
  ChunkVector<uint64_t> words_;
  Sample first_;
  Position end_;
  Position before_last_;
  uint32_t count_ = 1;
  Encoding encoding_;
};

}  // namespace rk::series
