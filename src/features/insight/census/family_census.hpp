// What a walk over the databases found in each family.
#pragma once

#include <string>
#include <vector>

#include "redkite/base/memory/scratch.hpp"
#include "redkite/base/time.hpp"
#include "redkite/keyspace/key_families.hpp"

namespace rk::insight {

// When a family's keys fall due. Times are in milliseconds after the census.
class Deadlines {
 public:
  struct Peak {
    double starts_in_ms = 0;
    double keys = 0;
  };

  // It keeps a fair sample of bounded size.
  void add(double due_in_ms, double weight);
  // Call once, after the last `add`.
  void finish();

  double key_count() const { return key_count_; }
  // How many keys each deadline that was kept stands for.
  double weight() const { return sample_.empty() ? 1 : key_count_ / static_cast<double>(sample_.size()); }
  double keys_due_before(double ms) const;
  double keys_due_between(double from_ms, double to_ms) const {
    return keys_due_before(to_ms) - keys_due_before(from_ms);
  }
  // The span of this length in which most keys fall due, among those that start between the two times.
  Peak find_peak(double span_ms, double from_ms, double to_ms) const;

 private:
  memory::TransientVector<float> sample_;  // In order, once finished.
  size_t added_ = 0;
  double key_count_ = 0;
};

struct Holdings {
  std::string name;
  std::vector<int> databases;
  double keys = 0;
  double bytes = 0;
  double plain_bytes = 0;
  Deadlines deadlines;
};

struct FamilyCensus {
  // Empty holdings if the family is newer than the census.
  const Holdings& of(const KeyFamilies& names, KeyFamilies::Id id) const;

  memory::TransientVector<Holdings> families;  // By the numbers that they had then.
  double keys = 0;
  double bytes = 0;
  UnixMs taken_at = 0;
  bool is_estimated = false;
};

}  // namespace rk::insight
