#include "keyspace/eviction/adaptive_policy.hpp"

#include <algorithm>
#include <bit>

#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

// The clock gains this many ticks while as many keys are replaced as the cache holds.
constexpr size_t kTicksPerTurnover = 128;

constexpr size_t kGhostsPerKey = 3;
constexpr size_t kBytesPerGhostByte = 50;
// At this pace, the ghosts take less memory than even the smallest evicted keys give back.
constexpr uint64_t kEvictionsPerResize = 128;

constexpr float kLargestOverTypicalSize = 16;
constexpr float kEvictionsInTypicalSize = 64;
constexpr size_t kTableBytesPerKey = 12;

}  // namespace

// A stamp, unpacked. From the top it has 24 bits of `tick`, 3 of `reuses` and 5 of `gap`.
struct AdaptivePolicy::History {
  static constexpr int kMostReuses = 7;
  static constexpr int kLongestGap = 31;

  static History in(uint32_t stamp) {
    return {.tick = stamp >> 8,
            .reuses = static_cast<int>(stamp >> 5 & kMostReuses),
            .gap = static_cast<int>(stamp & kLongestGap)};
  }
  uint32_t stamp() const { return static_cast<uint32_t>(tick << 8 | reuses << 5 | gap); }

  uint32_t age_at(int64_t present_tick) const { return (present_tick - tick) & HitDensity::kOldestAge; }
  size_t key_class() const { return reuses * 4 + gap / 8; }

  History used_at(int64_t present_tick) const {
    const int last_gap = std::min(age_bin(age_at(present_tick)), kLongestGap);
    // A moving average, rounded to the nearest, in which the last gap weighs a third.
    const int usual_gap = reuses == 0 ? last_gap : (2 * gap + last_gap + 1) / 3;
    return {.tick = present_tick, .reuses = std::min(reuses + 1, kMostReuses), .gap = usual_gap};
  }

  int64_t tick = 0;  // Of the last use.
  int reuses = 0;    // Uses within one tick count as one, so SET followed by EXPIRE is no reuse.
  int gap = 0;       // The usual time between uses, as an age_bin.
};

AdaptivePolicy::AdaptivePolicy(const UsageSettings& settings, Handover handover)
    : settings_(settings), clock_(handover.now / 1000, History::in(handover.latest_stamp).tick) {}

void AdaptivePolicy::on_hit(Entry& entry, UsageMs now) {
  const History history = History::in(entry.stamp());
  const int64_t tick = tick_now(now);
  const uint32_t age = history.age_at(tick);
  if (age == 0) return;
  if (may_evict(entry)) densities_[history.key_class()].count_hit(age);
  entry.set_stamp(history.used_at(tick).stamp());
}

void AdaptivePolicy::on_insert(Entry& entry, uint64_t hash, size_t key_count, UsageMs now) {
  // The clock moves when an evicted key is replaced, and not at its eviction. Otherwise one large write, or a
  // lower limit, would make even the hottest keys old, with no chance of a hit in between.
  if (vacancies_ > 0) {
    --vacancies_;
    count_turnover(evictable_keys_, now);
  } else if (key_count > most_keys_seen_) {  // The keys that first fill the cache need ages too.
    count_turnover(key_count, now);
  }
  most_keys_seen_ = std::max(most_keys_seen_, key_count);
  const int64_t tick = tick_now(now);
  History history{.tick = tick};
  if (const std::optional<uint32_t> ghost = ghosts_->take(hash)) {
    // Had the key been kept, this would have been a hit.
    history = History::in(*ghost);
    if (const uint32_t age = history.age_at(tick); age > 0) {
      densities_[history.key_class()].count_hit(age);
      history = history.used_at(tick);
    }
  }
  entry.set_stamp(history.stamp());
}

void AdaptivePolicy::on_evict(const Entry& entry, uint64_t hash, Census census, UsageMs now) {
  if (evictions_++ % kEvictionsPerResize == 0) resize_ghosts(census);
  typical_bytes_ += (counted_bytes(entry) - typical_bytes_) / kEvictionsInTypicalSize;
  leave_ghost(entry, hash, now);
  evictable_keys_ = census.evictable_keys;
  ++vacancies_;
}

// A popular key that expires or is invalidated comes back as popular. Keys that were never reused, such as
// locks and messages, would only crowd the other ghosts out.
void AdaptivePolicy::on_remove(const Entry& entry, uint64_t hash, UsageMs now) {
  if (!may_evict(entry)) return;
  if (History::in(entry.stamp()).reuses > 0) {
    leave_ghost(entry, hash, now);
  } else {
    count_loss(entry.stamp(), now);
  }
}

void AdaptivePolicy::forget_keys() {
  most_keys_seen_ = 0;
  vacancies_ = 0;
  if (ghosts_->slot_count() == 0) return;
  garbage::add(std::move(ghosts_));
  ghosts_ = std::make_unique<Ghosts>();
}

uint64_t AdaptivePolicy::badness(const Entry& entry, UsageMs now) const {
  const History history = History::in(entry.stamp());
  const uint32_t age = history.age_at(tick_now(now));
  if (age == 0) return 0;  // Whoever wrote it may be about to read it.
  const float cost_of_a_hit = counted_bytes(entry) / densities_[history.key_class()].at(age);
  // Positive floats are in the same order as their bits. Of two that cost the same, the older goes.
  return uint64_t{std::bit_cast<uint32_t>(cost_of_a_hit)} << 32 | age;
}

int64_t AdaptivePolicy::idle_ms(const Entry& entry, UsageMs now) const {
  const int64_t tick = tick_now(now);
  const int64_t last_use_second = clock_.second_at(tick - History::in(entry.stamp()).age_at(tick));
  return std::max<int64_t>(now / 1000 - last_use_second, 0) * 1000;
}

void AdaptivePolicy::restore(Entry& entry, PastUse use, UsageMs now) const {
  // Short of the oldest age, or it would soon wrap around and seem new.
  const int64_t earliest = tick_now(now) - int64_t{HitDensity::kOldestAge} * 15 / 16;
  const int64_t tick = clock_.tick_at(now / 1000 - use.idle_ms.value_or(0) / 1000);
  entry.set_stamp(History{.tick = std::max(tick, earliest)}.stamp());
}

uint32_t AdaptivePolicy::latest_stamp(UsageMs now) const {
  return History{.tick = tick_now(now), .reuses = History::kMostReuses, .gap = History::kLongestGap}.stamp();
}

void AdaptivePolicy::count_loss(uint32_t stamp, UsageMs now) {
  const History history = History::in(stamp);
  densities_[history.key_class()].count_loss(history.age_at(tick_now(now)));
}

void AdaptivePolicy::leave_ghost(const Entry& entry, uint64_t hash, UsageMs now) {
  if (const std::optional<uint32_t> forgotten = ghosts_->remember(hash, entry.stamp()))
    count_loss(*forgotten, now);
}

// Each tick updates one class, so that no command pays for more.
void AdaptivePolicy::count_turnover(size_t key_count, UsageMs now) {
  if (++keys_since_tick_ * kTicksPerTurnover < key_count) return;
  keys_since_tick_ = 0;
  clock_.add_tick(now / 1000);
  densities_[next_class_to_update_].update();
  next_class_to_update_ = (next_class_to_update_ + 1) % kClasses;
}

// A large value is also dear to make again, so its size counts only up to a point. Otherwise a big collection
// in steady use would lose to any tiny key.
float AdaptivePolicy::counted_bytes(const Entry& entry) const {
  const size_t bytes = kTableBytesPerKey + entry.total_size() + entry.box_bytes();
  return std::min(static_cast<float>(bytes), kLargestOverTypicalSize * typical_bytes_);
}

void AdaptivePolicy::resize_ghosts(Census census) {
  RK_CHECK(census.keys > 0);
  const size_t mean_bytes = memory::used_bytes() / census.keys;
  const size_t affordable = census.evictable_keys * mean_bytes / kBytesPerGhostByte / Ghosts::kBytesPerSlot;
  ghosts_->resize_toward(std::min(kGhostsPerKey * census.evictable_keys, affordable));
}

}  // namespace rk
