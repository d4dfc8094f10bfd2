#include "features/insight/sample/key_sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "redkite/base/memory/memory.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::insight {
namespace {

// A token is about what a hit in all the models costs: 60 ns.
constexpr int64_t kTokensPerSecond = 100'000;
constexpr int64_t kTokensInBurst = 500'000;
constexpr int64_t kTokensPerEviction = 2;
// A server that is working flat out has no time to lend, and so much traffic fills even a small sample.
constexpr uint64_t kKeyUsesPerMsInRush = 1000;
constexpr int64_t kShortestRushMs = 50;
constexpr int64_t kTokensPerTickInRush = 2'500;
// Heavy traffic on a handful of keys has little to teach, so it is not worth a long burst.
constexpr size_t kHandfulOfKeys = 64;
constexpr int64_t kTokensAmongHandful = 16;

// The rest of the room is for keys that have gone.
constexpr size_t kMostHeldKeys = SampledKeys::kCapacity / 2;
// Keys that join the sample have no history, which blurs the figures for a while. So it grows slowly.
constexpr int64_t kCalmSecondsToDouble = 30;

uint16_t modelled_bytes(const Entry& entry) {
  return static_cast<uint16_t>(std::min<size_t>(plain_total_size(entry) + entry.box_bytes(), UINT16_MAX));
}

}  // namespace

KeySample::KeySample(Engine& engine)
    : engine_(engine),
      keyspace_(engine.keyspace),
      allowance_(kTokensPerSecond, kTokensInBurst),
      empty_server_bytes_(memory::data_bytes()),
      curve_(keyspace_.stats) {
  aliases_.resize(keyspace_.database_count());
  std::iota(aliases_.begin(), aliases_.end(), 0);
  start_afresh();
}

MissCause KeySample::cause_of(const Sighting& miss) const {
  const std::optional<Number> number = keys_.find(aliases_[miss.db], miss.hash);
  if (!number) return MissCause::kNeverStored;
  const SampledKey& key = keys_[*number];
  // More memory would not have saved an evicted key whose time is up.
  if (key.deadline < keyspace_.now() && key.gone_by != MissCause::kDeleted) return MissCause::kExpired;
  return key.gone_by.value_or(MissCause::kExpired);
}

void KeySample::note(const Sighting& sighting) {
  work_ = keys_.size() <= kHandfulOfKeys ? kTokensAmongHandful : 1;
  const std::optional<Number> number = keys_.find(aliases_[sighting.db], sighting.hash);
  if (number) keys_[*number].last_sighting = ++sightings_;
  if (sighting.kind == Sighting::kHit || sighting.kind == Sighting::kMiss) note_lookup(sighting, number);
  if (sighting.kind == Sighting::kWrite) note_write(sighting, number);
  if (sighting.kind == Sighting::kRemoval) note_removal(sighting, number);
  if (keys_.size() == SampledKeys::kCapacity) make_room();
  if (!allowance_.spend(work_)) halve();
}

void KeySample::note_lookup(const Sighting& lookup, std::optional<Number> number) {
  const bool is_hit = lookup.kind == Sighting::kHit;
  if (is_hit && (!number || keys_[*number].gone_by)) {  // It was loaded, or has only now joined the sample.
    if (lookup.entry != nullptr) note_write(lookup, number);
    return;
  }
  const UnixMs now = keyspace_.now();
  const bool is_use = lookup.manner != Sighting::Manner::kPeek;
  bool has_refilled = false;
  size_t index = 0;
  for (ModelCache& model : models_) {
    if (number && keys_[*number].deadline < now && !is_hit) model.remove(*number, now);
    if (number && model.holds(*number)) {
      if (is_use) model.read(*number, now);
    } else {
      curve_.count_model_misses(index, static_cast<double>(uint64_t{1} << shift_));
      // After a real miss, it is for the client to write the key or not. Here it would surely have done so.
      if (is_hit && is_use) {
        model.write(*number, now);
        has_refilled = true;
      }
    }
    ++index;
  }
  if (has_refilled) fit_models();
}

void KeySample::note_write(const Sighting& write, std::optional<Number> number) {
  const Number stored = note_stored(write, number);
  for (ModelCache& model : models_) model.write(stored, keyspace_.now());
  fit_models();
}

void KeySample::note_removal(const Sighting& removal, std::optional<Number> number) {
  if (removal.entry != nullptr) {
    if (!number) number = note_stored(removal, number);
    note_gone(keys_[*number], cause_of_removal(removal, keyspace_.now()));
  } else if (number && keys_[*number].gone_by == MissCause::kEvicted) {
    note_gone(keys_[*number], MissCause::kDeleted);  // A larger server would lose it now.
  }
  if (!number || removal.manner == Sighting::Manner::kEviction) return;
  for (ModelCache& model : models_) model.remove(*number, keyspace_.now());
}

KeySample::Number KeySample::note_stored(const Sighting& sighting, std::optional<Number> number) {
  if (number) {
    note_gone(keys_[*number], MissCause::kDeleted);
  } else {
    number = keys_.add(aliases_[sighting.db], sighting.hash);
  }
  SampledKey& key = keys_[*number];
  key.deadline = sighting.entry->deadline();
  key.last_sighting = ++sightings_;
  key.bytes = modelled_bytes(*sighting.entry);
  key.gone_by.reset();
  ++stored_count_;
  stored_bytes_ += key.bytes;
  return *number;
}

void KeySample::note_gone(SampledKey& key, MissCause cause) {
  if (!key.gone_by) {
    --stored_count_;
    stored_bytes_ -= key.bytes;
  }
  key.gone_by = cause;
}

size_t KeySample::present_bytes() const {
  const size_t limit = *engine_.config.maxmemory;
  return limit != 0 ? limit : memory::data_bytes();
}

// The sampled keys that the server holds show what its memory is worth, with compression and all overheads.
void KeySample::fit_models() {
  const auto empty = static_cast<double>(empty_server_bytes_);
  const double taken = std::max(static_cast<double>(memory::data_bytes()) - empty, 1.0);
  const double modelled_per_byte = (static_cast<double>(stored_bytes_) + unseen_bytes_) / taken;
  const auto present = static_cast<double>(present_bytes());
  size_t index = 0;
  for (ModelCache& model : models_) {
    const double room = std::max(Curve::kSizeFactors[index++] * present - empty, 0.0);
    const size_t evictions = model.shrink_toward(std::ceil(room * modelled_per_byte), keyspace_.now());
    work_ += kTokensPerEviction * static_cast<int64_t>(evictions);
  }
}

std::vector<Curve::Point> KeySample::curve() const { return curve_.points(keyspace_.stats, present_bytes()); }

void KeySample::update_models() {
  const ModelCache::Server server{.usage = keyspace_.usage.settings(),
                                  .eviction_samples = static_cast<size_t>(*engine_.config.maxmemory_samples),
                                  .key_count = keyspace_.total_key_count()};
  for (ModelCache& model : models_) model.imitate(server, keyspace_.now());
  // A load, which suspends upkeep, fills the memory before its keys can be seen.
  if (server.key_count == 0 && !engine_.upkeep().suspended() &&
      memory::transient_bytes(memory::Transient::kGarbage) == 0)
    empty_server_bytes_ = memory::data_bytes();

  // Only a shortfall that chance cannot explain counts.
  const double expected = static_cast<double>(server.key_count >> shift_);
  const double unseen = expected - 3 * std::sqrt(expected) - static_cast<double>(stored_count_);
  const size_t mean_bytes = stored_bytes_ / std::max<size_t>(stored_count_, 1);
  unseen_bytes_ = std::max(unseen, 0.0) * static_cast<double>(mean_bytes);
}

void KeySample::tick(int64_t elapsed_ms) {
  allowance_.refill(elapsed_ms);
  const uint64_t key_uses = keyspace_.stats.hits + keyspace_.stats.misses + keyspace_.change_count();
  const uint64_t uses_in_rush = kKeyUsesPerMsInRush * std::max(elapsed_ms, kShortestRushMs);
  if (key_uses > key_uses_ + uses_in_rush) {
    allowance_.cut_to(kTokensPerTickInRush);
    calm_seconds_ = 0;
  }
  key_uses_ = key_uses;
  update_models();
  if (limit_bytes_ == *engine_.config.maxmemory) return;
  limit_bytes_ = *engine_.config.maxmemory;
  curve_ = Curve(keyspace_.stats);  // Its counts were for other sizes.
}

void KeySample::end_second() {
  curve_.end_second(keyspace_.stats);
  const bool is_calm = allowance_.take_spare_doublings() > 0;
  calm_seconds_ = is_calm && shift_ > 0 ? calm_seconds_ + 1 : 0;
  if (calm_seconds_ < kCalmSecondsToDouble) return;
  calm_seconds_ = 0;
  size_t held = 0;
  keys_.for_each([&](Number number) { held += is_held_anywhere(number) ? 1 : 0; });
  if (std::max(held, keyspace_.total_key_count() >> shift_) < kMostHeldKeys / 4)
    keyspace_.tap.set_sample_shift(--shift_);
}

bool KeySample::is_held_anywhere(Number number) const {
  return !keys_[number].gone_by ||
         std::ranges::any_of(models_, [number](const ModelCache& model) { return model.holds(number); });
}

// Forgets about half of the keys that have gone, or else halves the sample.
void KeySample::make_room() {
  constexpr size_t kKeysPerLook = 32;
  memory::TransientVector<uint64_t> some_sightings;
  size_t gone = 0;
  keys_.for_each([&](Number number) {
    if (!is_held_anywhere(number) && gone++ % kKeysPerLook == 0)
      some_sightings.push_back(keys_[number].last_sighting);
  });
  if (keys_.size() - gone > kMostHeldKeys) return halve();
  std::ranges::sort(some_sightings);
  const uint64_t median = some_sightings[some_sightings.size() / 2];
  forget_if(
      [&](Number number) { return keys_[number].last_sighting <= median && !is_held_anywhere(number); });
}

void KeySample::halve() {
  if (shift_ == Tap::kMostSampleShift) return start_afresh();
  keyspace_.tap.set_sample_shift(++shift_);
  unseen_bytes_ /= 2;
  forget_if([this](Number number) { return !keyspace_.tap.samples(keys_[number].hash); });
}

void KeySample::forget_if(FunctionRef<bool(Number)> test) {
  has_forgotten_keys_ = true;
  keys_.remove_if([&](Number number) {
    if (!test(number)) return false;
    note_gone(keys_[number], MissCause::kDeleted);
    for (ModelCache& model : models_) model.drop(number);
    return true;
  });
}

void KeySample::start_afresh() {
  models_.clear();
  keys_ = {};
  for (size_t i = 0; i < Curve::kSizeFactors.size(); ++i) models_.emplace_back(keys_);
  stored_count_ = stored_bytes_ = 0;
  has_forgotten_keys_ = false;
  shift_ = 0;
  keyspace_.tap.set_sample_shift(shift_);
  limit_bytes_ = *engine_.config.maxmemory;
  curve_ = Curve(keyspace_.stats);
  update_models();
}

// A server that is left empty is like a new one, and gives the sample's memory back.
void KeySample::flush(int db) {
  if (db == kAllDatabases || keyspace_.key_count(db) == keyspace_.total_key_count()) {
    if (keys_.size() > 0 || shift_ > 0) start_afresh();
    return;
  }
  keys_.for_each([&](Number number) {
    if (keys_[number].db != aliases_[db]) return;
    note_gone(keys_[number], MissCause::kDeleted);
    for (ModelCache& model : models_) model.drop(number);
  });
}

void KeySample::swap(int first_db, int second_db) { std::swap(aliases_[first_db], aliases_[second_db]); }

}  // namespace rk::insight
