// Goes round and round the keys in search of values to work on, for as long as that pays.
//
// It runs on credit. Looking at a key costs 1, which is some 50 ns, and so does working on 8 bytes. Saving or
// sampling a byte earns 1. Keys lie in hash order, which is random, so a stretch that does not pay shows that
// the rest would not either. Then the sweep stops until it is granted more, and so costs next to nothing
// among keys that are small, compressed already, or will not shrink.
#pragma once

#include <algorithm>
#include <vector>

#include "features/compression/compressor.hpp"

namespace rk::compression {

class Sweep {
 public:
  static constexpr int64_t kCreditPerTick = 1024;
  static constexpr int64_t kMostCredit = 32'768;

  // What it earns for moving a value to a better dictionary, which saves little for the work.
  enum class Moves {
    kMustPay,  // Only what it saves: clients are waiting, and eviction is quicker.
    kAreFree,  // Its cost as well.
  };

  void grant(int64_t credit) { credit_ = std::min(credit_ + credit, kMostCredit); }
  bool has_credit() const { return credit_ > 0; }

  // About 0.1 ms of work. It visits only values that are compressed, or that `compressor` might compress.
  void step(Keyspace& keyspace, const Compressor& compressor, Moves moves,
            FunctionRef<Outcome(const Place&)> visit);

 private:
  // Gives the number of keys that it looked at.
  size_t gather(const Keyspace& keyspace, const Compressor& compressor);

  int64_t credit_ = 0;
  size_t keys_since_earning_ = 0;
  int db_ = 0;
  Cursor cursor_ = 0;
  int gathered_db_ = 0;
  std::vector<uint64_t> gathered_;  // Hashes, since entries may move or go between steps.
};

}  // namespace rk::compression
