// Changes the form of one value at a time, with its family's dictionary. Only between commands.
#pragma once

#include "features/compression/dictionaries/trainer.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::compression {

// An entry, and where it is. The keyspace may be one that is still being loaded.
struct Place {
  Keyspace& keyspace;
  int db;
  uint64_t hash;
  Entry& entry;
};

// What came of looking at a value.
struct Outcome {
  size_t bytes_worked_on = 0;  // Compressed or decompressed: what it cost.
  size_t bytes_saved = 0;
  size_t bytes_sampled = 0;
  bool has_moved = false;  // Off its dictionary.
};

class Compressor {
 public:
  // Shorter values have too little to lose.
  static constexpr size_t kShortestValue = 48;

  struct Stats {
    uint64_t compressions = 0;
    uint64_t expansions = 0;  // Because a value was hot, or compression is off.
  };

  Compressor(Engine& engine, const CompressionSettings& settings);

  bool is_candidate(const Entry& entry) const {
    return can_be_compressed(entry) && entry.value().size() >= shortest_value_;
  }

  // Each of these may replace the entry.
  Outcome compress(const Place& place);
  // Moves a compressed value to its family's present dictionary, if that does better.
  Outcome improve(const Place& place);
  Outcome expand(const Place& place);

  // Returns whether a training has ended, after which more may be gained.
  bool collect_trainings() { return trainer.tend(keyspace_.now()); }
  // Call on each tick. Lets go of what is no longer used.
  void tend();

  Stats stats;
  Trainer trainer;

 private:
  // Null if the value must not be compressed.
  std::shared_ptr<Family> family_of(const Place& place) const;
  std::optional<std::string_view> encode(std::string_view plain, const Dictionary& dictionary);
  bool is_worth_keeping(const Entry& plain, std::string_view encoded) const;
  void count_encoder();
  static size_t replace(const Place& place, Entry* replacement);

  Keyspace& keyspace_;
  const Hooks& hooks_;
  const bool is_stress_;
  const size_t shortest_value_;
  // Its memory is that of a buffer: it depends on the last few values' sizes, and goes when it is idle.
  zstd::Encoder encoder_;
  zstd::CountedBytes encoder_bytes_;
  memory::TransientBytes encoder_transient_bytes_{memory::Transient::kBuffers};
  bool has_encoded_since_tick_ = false;
};

}  // namespace rk::compression
