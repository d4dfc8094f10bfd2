// Chooses keys to evict: it samples a few at a time, and keeps the best that it has seen in a small pool.
#pragma once

#include <functional>
#include <vector>

#include "redkite/keyspace/keyspace.hpp"

namespace rk {

class Evictor {
 public:
  enum class Outcome { kEvicted, kStillLooking, kNothingToEvict };

  explicit Evictor(Keyspace& keyspace) : keyspace_(keyspace) {}

  // Entries that pass `test` are never evicted. One that is found is pinned until it next changes, so that
  // sampling does not find it again.
  void protect(std::function<bool(const Entry&)> test) { protections_.push_back(std::move(test)); }
  // Call when a test may have changed its mind.
  void unpin_all();

  // No key may be open for editing, and `samples` is at least 1.
  Outcome evict_one(size_t samples);

 private:
  struct Candidate {
    uint64_t badness;
    Entry* address;  // May be stale: ask the table before use.
    uint64_t hash;
    int db;
  };

  Census take_census() const;
  void refill_pool(size_t samples, size_t evictable_keys);
  void consider(int db, Entry& entry);
  bool still_stands(const Candidate& candidate) const;
  bool pin_if_protected(int db, Entry& entry);

  Keyspace& keyspace_;
  std::vector<std::function<bool(const Entry&)>> protections_;
  std::vector<Candidate> pool_;  // Best last.
  EvictionPolicy pool_policy_;
};

}  // namespace rk
