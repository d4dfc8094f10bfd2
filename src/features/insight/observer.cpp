#include "features/insight/observer.hpp"

#include "redkite/base/errors.hpp"

namespace rk::insight {
namespace {

// Each costs about 100 ns. Misses get more, since a stampede is made of so few.
int64_t counted_per_second(Sighting::Kind kind) { return kind == Sighting::kMiss ? 20'000 : 8'000; }

uint64_t count_memory_errors(const Stats& stats) {
  for (const auto& [code, count] : stats.errors_by_code) {
    if (code == err::kOutOfMemory.code()) return count;
  }
  return 0;
}

}  // namespace

Observer::Observer(Engine& engine)
    : sample(engine),
      rebuilds(engine.keyspace.tap, traffic),
      contests(engine.keyspace.tap),
      engine_(engine),
      tap_(engine.keyspace.tap),
      ticked_at_ms_(engine.clock.coarse_tick() / 1'000'000),
      second_began_at_ms_(ticked_at_ms_),
      on_sighting_(tap_.sighted, [this](const Sighting& sighting) { note(sighting); }),
      on_tick_(engine.hooks.tick, [this] { tick(); }),
      on_reset_(engine.hooks.reset_stats, [this] { reset_stats(); }),
      on_flush_(engine.keyspace.signals.before_flush,
                [this](int db) {
                  sample.flush(db);
                  stop_following_keys();
                }),
      on_swap_(engine.keyspace.signals.before_swap, [this](int first_db, int second_db) {
        sample.swap(first_db, second_db);
        stop_following_keys();
      }) {
  for (size_t number = 0; number < Sighting::kKinds; ++number) {
    const auto kind = static_cast<Sighting::Kind>(number);
    turnstiles_.emplace_back(tap_.countdown(kind), counted_per_second(kind));
  }
}

void Observer::note(const Sighting& sighting) {
  const uint64_t weight = turnstiles_[sighting.kind].take_weight();
  switch (sighting.kind) {
    case Sighting::kHit:
      if (weight > 0) traffic.totals(classify(sighting.key)).hits += weight;
      break;
    case Sighting::kMiss:
      note_miss(sighting, weight);
      break;
    case Sighting::kWrite:
    case Sighting::kRemoval:
      note_change(sighting, weight);
      break;
    case Sighting::kRefusal:
      if (weight > 0 && present_intent().claims_key) contests.note_refused_claim(sighting);
      break;
  }
  traffic.is_estimated |= weight > 1 && sighting.kind != Sighting::kRefusal;
  if (tap_.samples(sighting.hash)) sample.note(sighting);
}

void Observer::note_miss(const Sighting& miss, uint64_t weight) {
  const bool is_sampled = tap_.samples(miss.hash);
  if (weight == 0 && !tap_.follows(miss.hash) && !is_sampled) return;
  const KeyFamilies::Id family = classify(miss.key);
  std::optional<MissCause> cause = is_sampled ? sample.cause_of(miss) : rebuilds.known_cause(miss);
  if (is_sampled) traffic.note_known_cause(family, *cause);
  if (!cause) cause = traffic.guess_cause(family);
  traffic.is_estimated |= cause == MissCause::kNeverStored && sample.has_forgotten_keys();
  traffic.totals(family).misses_by_cause[static_cast<size_t>(*cause)] += weight;
  rebuilds.note_miss(miss, present_intent(), family, *cause);
}

void Observer::note_change(const Sighting& change, uint64_t weight) {
  using Manner = Sighting::Manner;
  const bool is_removal = change.kind == Sighting::kRemoval;
  if (tap_.follows(change.hash)) {
    if (is_removal) {
      rebuilds.note_removal(change, engine_.now());
    } else {
      rebuilds.note_write(change, present_intent());
    }
    contests.note_change(change);
  }
  const bool is_by_command = change.manner != Manner::kExpiry && change.manner != Manner::kEviction;
  if (weight == 0 || !is_by_command || change.entry == nullptr) return;
  Counts& counts = traffic.totals(classify(change.key));
  counts.writes += weight;
  if (is_removal || !present_intent().only_stores()) {
    counts.uses += weight;
  } else if (change.manner == Manner::kWhole) {
    counts.stores += weight;
  }
}

void Observer::tick() {
  const int64_t now_ms = engine_.clock.coarse_tick() / 1'000'000;
  const int64_t elapsed_ms = now_ms - std::exchange(ticked_at_ms_, now_ms);
  for (Turnstile& turnstile : turnstiles_) turnstile.refill(elapsed_ms);
  rebuilds.refill(elapsed_ms);
  sample.tick(elapsed_ms);

  const uint64_t refused_writes = count_memory_errors(engine_.stats);
  if (refused_writes > refused_writes_) seconds_since_refused_write_ = 0;
  refused_writes_ = refused_writes;

  if (now_ms - second_began_at_ms_ < 1000) return;
  second_began_at_ms_ = now_ms - (now_ms - second_began_at_ms_) % 1000;
  end_second();
}

void Observer::end_second() {
  for (Turnstile& turnstile : turnstiles_) turnstile.end_second();
  rebuilds.end_second();
  contests.end_second();
  traffic.end_second();
  sample.end_second();
  ++seconds_since_refused_write_;
}

void Observer::stop_following_keys() {
  rebuilds.forget_keys();
  contests.forget_keys();
}

void Observer::reset_stats() {
  traffic.reset();
  sample.reset_stats();
  rebuilds.forget_stampedes();
  refused_writes_ = 0;
  seconds_since_refused_write_ = Traffic::kRecentSeconds + 1;
}

}  // namespace rk::insight
