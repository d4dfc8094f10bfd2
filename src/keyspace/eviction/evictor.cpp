#include "redkite/keyspace/evictor.hpp"

#include <algorithm>
#include <array>

#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/random.hpp"

namespace rk {
namespace {

constexpr size_t kPoolSize = 32;
constexpr size_t kMostSamples = 64;

}  // namespace

Evictor::Outcome Evictor::evict_one(size_t samples) {
  RK_CHECK(samples > 0);
  RK_CHECK(!keyspace_.has_open_keys());  // An edit would be left with a freed entry.
  UsageMeter& usage = keyspace_.usage;
  if (pool_policy_ != usage.policy()) {
    pool_policy_ = usage.policy();
    pool_.clear();
  }
  if (pool_policy_.order == EvictionPolicy::Order::kNone) return Outcome::kNothingToEvict;
  const Census census = take_census();
  if (census.evictable_keys == 0) return Outcome::kNothingToEvict;
  refill_pool(std::min(usage.sample_size(samples), kMostSamples), census.evictable_keys);

  while (!pool_.empty()) {
    const Candidate best = pool_.back();
    pool_.pop_back();
    if (!still_stands(best) || pin_if_protected(best.db, *best.address)) continue;
    usage.note_eviction(*best.address, best.hash, census, keyspace_.now());
    keyspace_.drop(best.db, best.address, best.hash, Cause::kEviction);
    if (!pool_.empty()) keyspace_.tables_[pool_.back().db]->entries.prefetch_bucket(pool_.back().hash);
    return Outcome::kEvicted;
  }
  return Outcome::kStillLooking;
}

Census Evictor::take_census() const {
  Census census;
  for (const auto& table : keyspace_.tables_) {
    census.keys += table->entries.size();
    census.evictable_keys += table->entries.evictable_count(pool_policy_.volatile_only);
  }
  return census;
}

// Samples one database, chosen in proportion to its evictable keys.
void Evictor::refill_pool(size_t samples, size_t evictable_keys) {
  RK_DCHECK(samples <= kMostSamples && evictable_keys > 0);
  const auto evictable_in = [this](int db) {
    return keyspace_.tables_[db]->entries.evictable_count(pool_policy_.volatile_only);
  };
  int db = 0;
  for (size_t skipped = random_below(evictable_keys); skipped >= evictable_in(db); ++db)
    skipped -= evictable_in(db);

  std::array<Entry*, kMostSamples> sampled;
  const size_t count =
      keyspace_.tables_[db]->entries.sample_evictable({sampled.data(), samples}, pool_policy_.volatile_only);
  for (Entry* entry : std::span(sampled.data(), count)) consider(db, *entry);
}

// Since it was sampled, the entry may have been used, or have gone and left its address to another.
bool Evictor::still_stands(const Candidate& candidate) const {
  if (!keyspace_.tables_[candidate.db]->entries.contains_address(candidate.address, candidate.hash))
    return false;
  const Entry& entry = *candidate.address;
  return keyspace_.usage.badness(entry, keyspace_.now()) >= candidate.badness &&
         hash_of(entry.key()) == candidate.hash && (entry.has_deadline() || !pool_policy_.volatile_only);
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
    if (entries.evictable_count() == entries.size()) continue;
    entries.for_each([&entries](Entry& entry) {
      if (!entry.pinned()) return;
      entry.set_pinned(false);
      entries.update(&entry, &entry, hash_of(entry.key()));  // Moves nothing, so the walk is safe.
    });
  }
}

}  // namespace rk
