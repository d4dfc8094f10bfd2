// Decides when values change their form. docs/architecture/compression.md has the whole design.
//
//            idle for a minute, or memory is short (relief.hpp)
//    plain  --------------------------------------------------->  compressed   A single read gets a copy.
//           <---------------------------------------------------
//            edited, read again and again, or compression is off
#pragma once

#include <vector>

#include "features/compression/relief.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::compression {

class Compression {
 public:
  static constexpr int64_t kIdleMs = 60'000;
  // A value is hot after CompressedHeader::kMostReads reads, each within this of the last.
  static constexpr int64_t kLongestGapMs = 10'000;

  explicit Compression(Engine& engine);

  Compressor& compressor() { return compressor_; }

 private:
  struct Key {
    int db;
    uint64_t hash;
  };

  void apply_settings();
  void tend();
  void collect_trainings();
  bool work_in_background();
  Outcome visit_in_background(const Place& place);
  bool are_reads_timed() const;
  void note_plain(int db, uint64_t hash, const Entry& entry);
  void note_read(int db, uint64_t hash, Entry& entry);
  void after_command(const Call& call);
  void expand_if_room(Key key);

  Engine& engine_;
  Keyspace& keyspace_;
  const CompressionSettings& settings_;
  Compressor compressor_;
  Relief relief_;
  Sweep sweep_;
  int steps_in_turn_ = 0;
  std::vector<Key> hot_;  // To be expanded once the command is over.
  uint32_t hot_reads_ = 0;

  Chore chore_;
  Reclaimer reclaimer_;
  Subscription<&Hooks::tick> on_tick_;
  Subscription<&Hooks::after_run> on_run_;  // Only while a command has left something to do.
  Subscription<&Keyspace::Signals::left_plain> on_plain_;
  Subscription<&Keyspace::Signals::read_compressed> on_read_;
  Subscription<&Keyspace::Signals::loading> on_load_;
  decltype(Upkeep::suspensions_changed)::Subscription on_suspensions_;
};

}  // namespace rk::compression
