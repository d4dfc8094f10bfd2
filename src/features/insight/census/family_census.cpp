#include "features/insight/census/family_census.hpp"

#include <algorithm>

#include "redkite/base/random.hpp"

namespace rk::insight {

void Deadlines::add(double due_in_ms, double weight) {
  constexpr size_t kMostKept = 2048;
  key_count_ += weight;
  ++added_;
  if (sample_.size() < kMostKept) {
    sample_.push_back(static_cast<float>(due_in_ms));
  } else if (const size_t place = random_below(added_); place < kMostKept) {
    sample_[place] = static_cast<float>(due_in_ms);
  }
}

void Deadlines::finish() { std::ranges::sort(sample_); }

double Deadlines::keys_due_before(double ms) const {
  return weight() *
         static_cast<double>(std::lower_bound(sample_.begin(), sample_.end(), ms) - sample_.begin());
}

Deadlines::Peak Deadlines::find_peak(double span_ms, double from_ms, double to_ms) const {
  Peak peak;
  auto first = std::lower_bound(sample_.begin(), sample_.end(), from_ms);
  for (auto end = first; first != sample_.end() && *first < to_ms; ++first) {
    while (end != sample_.end() && *end < *first + span_ms) ++end;
    if (const auto count = static_cast<double>(end - first); count > peak.keys) peak = {*first, count};
  }
  peak.keys *= weight();
  return peak;
}

const Holdings& FamilyCensus::of(const KeyFamilies& names, KeyFamilies::Id id) const {
  static const Holdings kNothing;
  return id < families.size() && families[id].name == names.name(id) ? families[id] : kNothing;
}

}  // namespace rk::insight
