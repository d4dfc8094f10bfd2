// Finds the keys that clients keep trying to claim in vain, whether with LOCK.ACQUIRE or with SET NX.
#pragma once

#include <string>

#include "redkite/base/function_ref.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/keyspace/tap.hpp"

namespace rk::insight {

class Contests {
 public:
  explicit Contests(Tap& tap) : tap_(tap) {}

  void note_refused_claim(const Sighting& refusal);
  // For a key that the tap follows.
  void note_change(const Sighting& change);

  // The keys that have been refused to others for this long, and still are. A string has not changed in that
  // time. A lock may have, since it records for itself when it was granted.
  void for_each_lasting(int64_t seconds, FunctionRef<void(int db, std::string_view key)> visit) const;

  void end_second();
  void forget_keys();

 private:
  struct Contest {
    uint64_t hash = 0;
    int db = 0;
    uint32_t refusals = 0;  // Zero if the slot is free.
    int64_t first_second = 0;
    int64_t last_second = 0;
    bool is_string = false;
    std::string key;  // Once it is in earnest.
  };

  bool is_in_earnest(const Contest& contest) const;
  bool has_lost_sight_of(const Contest& contest) const;
  void end(Contest& contest);

  Tap& tap_;
  memory::TransientVector<Contest> slots_;  // Empty until the first refusal.
  int64_t second_ = 0;
};

}  // namespace rk::insight
