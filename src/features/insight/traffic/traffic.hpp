// What clients have done to each family: in all, and in the last few seconds.
#pragma once

#include <array>

#include "features/insight/miss_cause.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/keyspace/key_families.hpp"

namespace rk::insight {

struct Counts {
  uint64_t missed(MissCause cause) const { return misses_by_cause[static_cast<size_t>(cause)]; }
  uint64_t misses() const;
  uint64_t lookups() const { return hits + misses(); }
  uint64_t activity() const { return lookups() + writes; }

  Counts& operator+=(const Counts& other);
  Counts operator-(const Counts& earlier) const;

  uint64_t hits = 0;
  std::array<uint64_t, kMissCauses> misses_by_cause{};
  uint64_t writes = 0;
  // Two kinds of write: those that only put a whole value there, and those that read, claim or delete one.
  uint64_t stores = 0;
  uint64_t uses = 0;
  // Of the missing keys that Rebuilds has followed: those that were then written, and those that were not.
  uint64_t refilled = 0;
  uint64_t left_absent = 0;
};

class Traffic {
 public:
  using Id = KeyFamilies::Id;
  static constexpr size_t kRecentSeconds = 8;

  Counts& totals(Id id) { return family(id).totals; }
  Counts totals_of(Id id) const { return id < families_.size() ? families_[id].totals : Counts(); }
  // In the present second, and this many before it.
  Counts recent(Id id, size_t seconds = kRecentSeconds) const;
  Counts recent_of_all() const;

  // The causes of the misses that are known stand in for those that are not.
  void note_known_cause(Id id, MissCause cause);
  MissCause guess_cause(Id id);

  void end_second();
  // For a family that is forgotten.
  void hand_over(Id from, Id to);
  void reset();

  bool is_estimated = false;

 private:
  struct Family {
    Counts totals;
    std::array<Counts, kRecentSeconds + 1> at_start_of_second;  // A ring.
    std::array<float, kMissCauses> known_causes{};              // The latest weigh most.
  };

  Family& family(Id id);

  memory::TransientVector<Family> families_;
  size_t second_ = kRecentSeconds;
};

}  // namespace rk::insight
