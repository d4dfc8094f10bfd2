#include "features/compression/relief.hpp"

#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"

namespace rk::compression {
namespace {

constexpr size_t kLimitPerWarmByte = 32;
// While nothing shrinks, only a few writes are followed, so that such values cost next to nothing.
constexpr uint32_t kFruitlessAttempts = 64;
constexpr uint32_t kWritesPerProbe = 128;
constexpr int kStepsForHotValue = 4;
constexpr std::chrono::microseconds kLongestWait{200};

}  // namespace

Relief::Relief(Engine& engine, Compressor& compressor)
    : engine_(engine),
      keyspace_(engine.keyspace),
      limit_bytes_(engine.config.maxmemory.safe_bytes()),
      compressor_(compressor),
      warm_(keyspace_),
      on_suspensions_(engine.upkeep().suspensions_changed, [this] {
        note_rest();
        try_afresh();
      }) {}

bool Relief::step() {
  follow_limit();
  // The budget for warm values lapses when nothing else could make room.
  const auto has_warm_values_to_spare = [this] {
    const bool is_last_resort = !any_sweep_.has_credit() && !is_eviction_a_way_out();
    return warm_.bytes() > (is_fruitless() || is_last_resort ? 0 : warm_.budget_bytes());
  };
  if (cold_sweep_.has_credit()) {
    sweep_cold();
  } else if (has_warm_values_to_spare()) {
    cool_one();
  } else if (any_sweep_.has_credit()) {
    sweep_any(is_eviction_a_way_out() ? Sweep::Moves::kMustPay : Sweep::Moves::kAreFree);
  } else {
    return wait_for_dictionary();
  }
  return true;
}

void Relief::make_room_for(const Place& loaded) {
  if (has_room_for(0)) return;
  Keyspace& loading = loaded.keyspace;
  const Outcome outcome = compressor_.compress(loaded);
  load_sweep_.grant(static_cast<int64_t>(outcome.bytes_saved + outcome.bytes_sampled));
  if (compressor_.collect_trainings()) try_afresh();
  while (!has_room_for(0)) {
    if (load_sweep_.has_credit()) {
      load_sweep_.step(loading, compressor_, Sweep::Moves::kAreFree, [this](const Place& place) {
        return place.entry.compressed() ? compressor_.improve(place) : compressor_.compress(place);
      });
      loading.compact_some();
    } else if (!wait_for_dictionary()) {
      return;
    }
  }
}

bool Relief::make_room_for(size_t bytes) {
  follow_limit();
  for (int steps = 0; steps < kStepsForHotValue && !has_room_for(bytes); ++steps) {
    if (cold_sweep_.has_credit()) {
      sweep_cold();
    } else if (const std::optional<Place> unused = warm_.take_unused()) {
      compress(*unused);
    } else {
      break;
    }
  }
  return has_room_for(bytes);
}

void Relief::note_plain(int db, uint64_t hash, const Entry& entry) {
  if (!is_near_limit_ || !compressor_.is_candidate(entry)) return;
  if (is_fruitless() && ++writes_ % kWritesPerProbe != 0) return;
  if (warm_.add(db, hash, entry)) any_sweep_.grant(Sweep::kCreditPerTick);
}

void Relief::try_afresh() {
  fruitless_attempts_ = 0;
  for (Sweep* sweep : {&cold_sweep_, &any_sweep_, &load_sweep_}) sweep->grant(Sweep::kMostCredit);
}

void Relief::tend() {
  for (Sweep* sweep : {&cold_sweep_, &any_sweep_, &load_sweep_}) sweep->grant(Sweep::kCreditPerTick);
  if (has_room_for(0)) note_rest();
  if (is_near_limit_ && has_room_for(limit_bytes() / 4)) {
    is_near_limit_ = false;
    warm_.set_budget(0);
  }
}

// Writes are followed only from the first time that room is needed. What came before is left to the sweeps.
void Relief::follow_limit() {
  if (is_near_limit_ && followed_limit_bytes_ == limit_bytes()) return;
  is_near_limit_ = true;
  followed_limit_bytes_ = limit_bytes();
  warm_.set_budget(limit_bytes() / kLimitPerWarmByte);
  try_afresh();
}

bool Relief::is_at_rest() const {
  return !engine_.upkeep().suspended() && keyspace_.change_count() == changes_at_rest_;
}

bool Relief::is_eviction_a_way_out() const {
  return !engine_.upkeep().suspended() && !is_at_rest() && keyspace_.has_evictable_keys();
}

bool Relief::is_fruitless() const { return fruitless_attempts_ >= kFruitlessAttempts; }

void Relief::sweep_cold() {
  cold_sweep_.step(keyspace_, compressor_, Sweep::Moves::kMustPay, [this](const Place& place) {
    const bool is_cold = keyspace_.usage.idle_ms(place.entry, keyspace_.now()) >= WarmValues::kHotMs;
    // Warm values are the room that hot ones can take without any key being evicted.
    return is_cold && !place.entry.compressed() && !warm_.contains(place.hash) ? compress(place) : Outcome{};
  });
}

void Relief::sweep_any(Sweep::Moves moves) {
  any_sweep_.step(keyspace_, compressor_, moves, [this](const Place& place) {
    if (place.entry.compressed()) return compressor_.improve(place);
    return warm_.contains(place.hash) ? Outcome{} : compress(place);
  });
}

void Relief::cool_one() {
  if (const std::optional<Place> unused = warm_.take_unused()) {
    compress(*unused);
  } else if (const std::optional<Place> newest = warm_.take_newest()) {
    compress(*newest);
  }
}

Outcome Relief::compress(const Place& place) {
  const Outcome outcome = compressor_.compress(place);
  if (outcome.bytes_saved + outcome.bytes_sampled == 0) {
    fruitless_attempts_ = std::min(fruitless_attempts_ + 1, kFruitlessAttempts);
  } else {
    if (is_fruitless()) any_sweep_.grant(Sweep::kCreditPerTick);  // For the writes that were not followed.
    fruitless_attempts_ = 0;
  }
  return outcome;
}

// The loop sleeps, but no longer than MemoryLimit lets a turn spend on reclaiming.
bool Relief::wait_for_dictionary() {
  Trainer& trainer = compressor_.trainer;
  if (trainer.is_idle()) return false;
  const bool waits = trainer.owes_first_dictionary() || (is_at_rest() && trainer.is_training());
  if (waits) trainer.wait_for_training(kLongestWait);
  if (!compressor_.collect_trainings()) return waits;
  try_afresh();
  return true;
}

}  // namespace rk::compression
