#include "features/insight/traffic/contests.hpp"

namespace rk::insight {
namespace {

constexpr size_t kContestSlots = 256;
constexpr uint32_t kRefusalsInEarnest = 3;
constexpr int64_t kMostSecondsBetweenClaims = 4;
constexpr size_t kLongestContestedKey = 1024;

}  // namespace

bool Contests::is_in_earnest(const Contest& contest) const { return contest.refusals >= kRefusalsInEarnest; }

bool Contests::has_lost_sight_of(const Contest& contest) const {
  return contest.is_string && is_in_earnest(contest) && !tap_.follows(contest.hash);
}

void Contests::note_refused_claim(const Sighting& refusal) {
  if (refusal.key.size() > kLongestContestedKey) return;
  slots_.resize(kContestSlots);
  Contest& contest = slots_[refusal.hash % kContestSlots];
  const bool is_another = contest.hash != refusal.hash || contest.db != refusal.db;
  if (is_another && contest.refusals > 1) return;
  if (is_another || has_lost_sight_of(contest)) contest = {.hash = refusal.hash, .db = refusal.db};
  contest.last_second = second_;
  if (is_in_earnest(contest) || ++contest.refusals < kRefusalsInEarnest) return;

  contest.first_second = second_;
  contest.key = refusal.key;
  // Each holder of a string may write the same value, so only a sighting shows that it has changed hands.
  contest.is_string = refusal.entry->type() == Type::kString;
  if (contest.is_string) tap_.follow(contest.hash);
}

void Contests::note_change(const Sighting& change) {
  if (slots_.empty()) return;
  Contest& contest = slots_[change.hash % kContestSlots];
  if (contest.hash == change.hash && contest.db == change.db && contest.is_string) end(contest);
}

void Contests::for_each_lasting(int64_t seconds, FunctionRef<void(int, std::string_view)> visit) const {
  for (const Contest& contest : slots_) {
    if (is_in_earnest(contest) && !has_lost_sight_of(contest) &&
        contest.last_second - contest.first_second >= seconds) {
      visit(contest.db, contest.key);
    }
  }
}

void Contests::end(Contest& contest) {
  if (contest.is_string) tap_.unfollow(contest.hash);
  contest = {};
}

void Contests::end_second() {
  ++second_;
  for (Contest& contest : slots_) {
    if (contest.refusals > 0 && second_ - contest.last_second > kMostSecondsBetweenClaims) end(contest);
  }
}

void Contests::forget_keys() {
  for (Contest& contest : slots_) end(contest);
  slots_ = decltype(slots_)();
}

}  // namespace rk::insight
