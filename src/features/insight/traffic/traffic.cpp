#include "features/insight/traffic/traffic.hpp"

#include <functional>
#include <numeric>

#include "redkite/base/check.hpp"
#include "redkite/base/random.hpp"

namespace rk::insight {
namespace {

Counts combine(Counts left, const Counts& right, auto operation) {
  for (const auto count : {&Counts::hits, &Counts::writes, &Counts::stores, &Counts::uses, &Counts::refilled,
                           &Counts::left_absent}) {
    left.*count = operation(left.*count, right.*count);
  }
  for (size_t cause = 0; cause < kMissCauses; ++cause)
    left.misses_by_cause[cause] = operation(left.misses_by_cause[cause], right.misses_by_cause[cause]);
  return left;
}

}  // namespace

uint64_t Counts::misses() const { return std::reduce(misses_by_cause.begin(), misses_by_cause.end()); }
Counts& Counts::operator+=(const Counts& other) { return *this = combine(*this, other, std::plus()); }
Counts Counts::operator-(const Counts& earlier) const { return combine(*this, earlier, std::minus()); }

Traffic::Family& Traffic::family(Id id) {
  if (id >= families_.size()) families_.resize(id + 1);
  return families_[id];
}

Counts Traffic::recent(Id id, size_t seconds) const {
  RK_CHECK(seconds <= kRecentSeconds);
  if (id >= families_.size()) return {};
  const auto& marks = families_[id].at_start_of_second;
  return families_[id].totals - marks[(second_ - seconds) % marks.size()];
}

Counts Traffic::recent_of_all() const {
  Counts sum;
  for (Id id = 0; id < families_.size(); ++id) sum += recent(id);
  return sum;
}

void Traffic::note_known_cause(Id id, MissCause cause) {
  constexpr float kMostRemembered = 128;
  auto& known = family(id).known_causes;
  ++known[static_cast<size_t>(cause)];
  if (std::reduce(known.begin(), known.end()) < kMostRemembered) return;
  for (float& count : known) count = count < 0.01F ? 0 : count / 2;
}

MissCause Traffic::guess_cause(Id id) {
  constexpr uint64_t kSteps = 1024;
  is_estimated = true;
  const auto& known = family(id).known_causes;
  float point = std::reduce(known.begin(), known.end()) * static_cast<float>(random_below(kSteps)) / kSteps;
  for (size_t cause = 0; cause < kMissCauses; ++cause) {
    point -= known[cause];
    if (point < 0) return static_cast<MissCause>(cause);
  }
  return MissCause::kNeverStored;
}

void Traffic::end_second() {
  ++second_;
  for (Family& each : families_)
    each.at_start_of_second[second_ % each.at_start_of_second.size()] = each.totals;
}

void Traffic::hand_over(Id from, Id to) {
  const Family old = std::exchange(family(from), {});
  Family& heir = family(to);
  heir.totals += old.totals;
  for (size_t i = 0; i < old.at_start_of_second.size(); ++i)
    heir.at_start_of_second[i] += old.at_start_of_second[i];
}

void Traffic::reset() {
  for (Family& each : families_) each = {.known_causes = each.known_causes};
  is_estimated = false;
}

}  // namespace rk::insight
