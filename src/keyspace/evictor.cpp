#include "redkite/keyspace/evictor.hpp"

#include <algorithm>
#include <array>

#include "redkite/base/hash.hpp"
#include "redkite/base/random.hpp"

namespace rk {
namespace {

constexpr size_t kPoolSize = 32;
constexpr size_t kMostSamples = 64;

}  // namespace

Evictor::Outcome Evictor::evict_one(size_t samples) {
  const EvictionPolicy policy = keyspace_.usage.policy;
  if (std::exchange(pool_policy_, policy) != policy) pool_.clear();
  if (policy.order == EvictionPolicy::Order::kNone) return Outcome::kNothingToEvict;
  const bool at_random = policy.order == EvictionPolicy::Order::kRandom;
  if (!refill_pool(at_random ? 1 : std::min(samples, kMostSamples))) return Outcome::kNothingToEvict;

  while (!pool_.empty()) {
    const Candidate best = pool_.back();
    pool_.pop_back();
    if (!keyspace_.table(best.db).contains_address(best.address, best.hash)) continue;
    Entry& entry = *best.address;
    const bool used_since = keyspace_.usage.badness(entry, keyspace_.now()) < best.badness;
    if (used_since || hash_of(entry.key()) != best.hash || (policy.volatile_only && !entry.has_deadline()))
      continue;
    if (pin_if_protected(best.db, entry)) continue;
    keyspace_.drop(best.db, &entry, best.hash, Cause::kEviction);
    if (!pool_.empty()) keyspace_.table(pool_.back().db).prefetch_bucket(pool_.back().hash);
    return Outcome::kEvicted;
  }
  return Outcome::kStillLooking;
}

// Samples one database, chosen in proportion to its candidates.
bool Evictor::refill_pool(size_t samples) {
  const auto candidates_in = [this](int db) {
    return keyspace_.table(db).evictable_count(pool_policy_.volatile_only);
  };
  size_t total = 0;
  for (int db = 0; db < keyspace_.database_count(); ++db) total += candidates_in(db);
  if (total == 0) return false;
  int db = 0;
  for (size_t skipped = random_below(total); skipped >= candidates_in(db); ++db) skipped -= candidates_in(db);

  std::array<Entry*, kMostSamples> sampled;
  const size_t count =
      keyspace_.table(db).sample_evictable({sampled.data(), samples}, pool_policy_.volatile_only);
  for (Entry* entry : std::span(sampled.data(), count)) consider(db, *entry);
  return true;
}

void Evictor::consider(int db, Entry& entry) {
  const uint64_t badness = keyspace_.usage.badness(entry, keyspace_.now());
  if (pool_.size() == kPoolSize) {
    if (badness <= pool_.front().badness) return;
    pool_.erase(pool_.begin());
  }
  const auto place = std::ranges::upper_bound(pool_, badness, {}, &Candidate::badness);
  pool_.insert(place, {.badness = badness, .address = &entry, .hash = hash_of(entry.key()), .db = db});
}

bool Evictor::pin_if_protected(int db, Entry& entry) {
  if (std::ranges::none_of(protections_, [&entry](const auto& test) { return test(entry); })) return false;
  entry.set_pinned(true);
  keyspace_.tables_[db]->entries.update(&entry, &entry, hash_of(entry.key()));
  return true;
}

void Evictor::unpin_all() {
  for (const auto& table : keyspace_.tables_) {
    Table<Entry>& entries = table->entries;
    if (entries.evictable_count(false) == entries.size()) continue;
    entries.for_each([&entries](Entry& entry) {
      if (!entry.pinned()) return;
      entry.set_pinned(false);
      entries.update(&entry, &entry, hash_of(entry.key()));  // Moves nothing, so the walk is safe.
    });
  }
}

}  // namespace rk
