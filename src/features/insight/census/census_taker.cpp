#include "features/insight/census/census_taker.hpp"

#include <algorithm>

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk::insight {
namespace {

constexpr size_t kMostKeysAtOnce = 1024;
constexpr size_t kMostKeysInFull = size_t{16} << 20;
constexpr int64_t kCensusSliceNs = 300'000;
constexpr size_t kMostStepsInSlice = 32;

// How long a census is reused, as a multiple of the time that it took.
constexpr int64_t kUsualReuse = 200;
constexpr int64_t kReuseAfterNewFamily = 30;

constexpr int64_t kSecondsBetweenTendings = 5;
constexpr double kNegligibleShare = 0.001;

}  // namespace

CensusTaker::CensusTaker(Engine& engine)
    : engine_(engine),
      observer_(engine.feature<Observer>()),
      next_slice_(engine.scheduler, [this] { run_slice(); }),
      on_unblock_(engine.waiters().unblocked, [this](Session& session) { waiting_.erase(&session); }),
      on_tick_(engine.hooks.tick, [this] { tend_families(); }),
      on_flush_(engine.keyspace.signals.before_flush, [this](int /*db*/) { start_over(); }),
      on_swap_(engine.keyspace.signals.before_swap, [this](int /*first*/, int /*second*/) { start_over(); }) {
}

Result<const FamilyCensus*> CensusTaker::get(Call& call, Depth depth) {
  const Latest& last = latest(depth);
  if (last.census && call.origin() == Origin::kRetry) return &*last.census;
  if (engine_.keyspace.total_key_count() <= kMostKeysAtOnce) return &take_at_once();
  if (is_fresh(last)) return &*last.census;
  if (!call.may_wait()) return last.census ? &*last.census : &take_at_once();

  RK_TRY(call.wait({}));
  if (call.session().blocked) waiting_[&call.session()] = depth;  // Or else it is closing.
  if (!next_slice_.running()) next_slice_.start();
  return static_cast<const FamilyCensus*>(nullptr);
}

bool CensusTaker::is_fresh(const Latest& latest) const {
  if (!latest.census) return false;
  const size_t key_count = engine_.keyspace.total_key_count();
  const size_t change = std::max(key_count, latest.key_count) - std::min(key_count, latest.key_count);
  if (change > key_count / 16) return false;
  const bool has_same_families = observer_.families.version() == latest.families_version;
  const int64_t age_ns = engine_.clock.steady_ns() - latest.finished_at_ns;
  return age_ns < latest.cost_ns * (has_same_families ? kUsualReuse : kReuseAfterNewFamily);
}

const FamilyCensus& CensusTaker::take_at_once() {
  CensusWalk walk(engine_.keyspace, observer_, kMostKeysAtOnce);
  while (walk.step()) {
  }
  return small_census_ = walk.take_result();
}

void CensusTaker::start(Depth depth) {
  walk_depth_ = depth;
  walk_cost_ns_ = 0;
  walk_.emplace(engine_.keyspace, observer_,
                depth == Depth::kFull ? kMostKeysInFull : CensusWalk::kMostKeysWithDeadlines);
}

void CensusTaker::run_slice() {
  if (!walk_) {
    if (waiting_.empty()) return;
    // The depths take turns, so that neither starves.
    const auto other =
        std::ranges::find_if(waiting_, [this](auto& each) { return each.second != walk_depth_; });
    start(other != waiting_.end() ? other->second : walk_depth_);
  }
  const int64_t began_ns = engine_.clock.steady_ns();
  int64_t spent_ns = 0;
  bool has_more = true;
  for (size_t steps = 0; has_more && steps < kMostStepsInSlice && spent_ns < kCensusSliceNs; ++steps) {
    has_more = walk_->step();
    spent_ns = engine_.clock.steady_ns() - began_ns;
  }
  walk_cost_ns_ += spent_ns;
  if (!has_more) finish();
  if (walk_ || !waiting_.empty()) next_slice_.start();
}

void CensusTaker::finish() {
  Latest& last = latest(walk_depth_);
  last = {.census = walk_->take_result(),
          .finished_at_ns = engine_.clock.steady_ns(),
          .cost_ns = std::exchange(interruptions_, 0) > 1 ? 0 : walk_cost_ns_,
          .key_count = engine_.keyspace.total_key_count(),
          .families_version = observer_.families.version()};
  walk_.reset();

  std::vector<Session*> ready;
  for (const auto& [session, depth] : waiting_) {
    if (depth == walk_depth_) ready.push_back(session);
  }
  for (Session* session : ready) {
    if (waiting_.contains(session)) engine_.waiters().retry(*session);
  }
}

// Whoever waits gets a new walk with the next slice. That happens only once, or a client that kept flushing
// one database could keep them waiting for ever. A walk that goes on is not used again.
void CensusTaker::start_over() {
  if (walk_ && ++interruptions_ == 1) walk_.reset();
  latest_ = {};
  small_census_ = {};
}

// Where there is no room for another family, those that hardly matter make way. It takes a census to tell.
void CensusTaker::tend_families() {
  if (++ticks_since_tending_ < kSecondsBetweenTendings * *engine_.config.hz || walk_) return;
  KeyFamilies& families = observer_.families;
  std::vector<KeyFamilies::Id> crowded;
  for (KeyFamilies::Id id = families.id_limit(); --id != KeyFamilies::kAllOtherKeys;) {
    if (is_crowded(id)) crowded.push_back(id);
  }
  const Latest& quick = latest(Depth::kQuick);
  constexpr int64_t kOldestNs = kSecondsBetweenTendings * 500'000'000;
  if (!crowded.empty() && (!quick.census || engine_.clock.steady_ns() - quick.finished_at_ns > kOldestNs)) {
    start(Depth::kQuick);
    return next_slice_.start();
  }
  ticks_since_tending_ = 0;
  for (const KeyFamilies::Id id : crowded) {
    const KeyFamilies::Id parent = families.parent(id);
    if (is_negligible(id) && families.forget(id)) observer_.traffic.hand_over(id, parent);
  }
}

// Whether the family, or one above it, takes a place that another could want.
bool CensusTaker::is_crowded(KeyFamilies::Id id) const {
  const KeyFamilies& families = observer_.families;
  if (families.name(id).empty()) return false;
  for (; id != KeyFamilies::kAllOtherKeys; id = families.parent(id)) {
    if (!families.has_room_below(families.parent(id))) return true;
  }
  return false;
}

bool CensusTaker::is_negligible(KeyFamilies::Id id) const {
  const auto activity = static_cast<double>(observer_.traffic.recent(id).activity());
  if (activity > kNegligibleShare * static_cast<double>(observer_.traffic.recent_of_all().activity()))
    return false;
  return std::ranges::all_of(latest_, [&](const Latest& each) {
    const bool is_recent =
        engine_.clock.steady_ns() - each.finished_at_ns < 2 * kSecondsBetweenTendings * 1'000'000'000;
    if (!each.census || !(is_recent || is_fresh(each))) return true;
    const Holdings& family = each.census->of(observer_.families, id);
    return family.keys <= kNegligibleShare * each.census->keys &&
           family.bytes <= kNegligibleShare * each.census->bytes;
  });
}

}  // namespace rk::insight
