// Removing keys and hash fields that are due, on access and by the sweep.

#include <algorithm>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/keyspace/keyspace.hpp"

namespace rk {
namespace {

constexpr Event kExpired{"expired", kExpiredEvents};
constexpr Event kEvicted{"evicted", kEvictedEvents};

}  // namespace

bool Keyspace::expire_some(UnixMs until) {
  // A few thousand removals at most: one segment's keys, or fields of a few of its hashes.
  constexpr uint64_t kFieldsPerStep = 2048;
  const auto first_due =
      std::ranges::min_element(tables_, {}, [](const auto& table) { return table->entries.earliest(); });
  Table<Entry>& entries = (*first_due)->entries;
  next_deadline_ = entries.earliest();
  if (next_deadline_ >= until) return false;

  const int db = static_cast<int>(first_due - tables_.begin());
  const uint64_t fields_before = stats.expired_fields;
  due_.clear();
  entries.collect_due(until, due_);
  for (Entry* entry : due_) {
    const uint64_t hash = hash_of(entry->key());
    const bool postponed = stats.expired_fields - fields_before >= kFieldsPerStep;
    if (Entry* left = postponed ? entry : expire(db, entry, hash, DueFields::kOneStep))
      entries.update(left, left, hash);
  }
  return true;
}

Entry* Keyspace::expire(int db, Entry* entry, uint64_t hash, DueFields fields) {
  if (entry->deadline() < now_) {
    drop(db, entry, hash, Cause::kExpiry);
    return nullptr;
  }
  while (entry->due_at() < now_) {
    entry = drop_due_fields(db, entry, hash);
    if (!tables_[db]->entries.contains_address(entry, hash)) return nullptr;
    if (fields == DueFields::kOneStep) break;
  }
  return entry;
}

void Keyspace::drop(int db, Entry* entry, uint64_t hash, Cause cause) {
  const memory::ScratchScope scratch(dropped_key_);
  dropped_key_ = entry->key();
  OpenKey& key = open_found(db, dropped_key_, hash, entry, cause);
  key.erase();
  ++(cause == Cause::kExpiry ? stats.expired_keys : stats.evicted_keys);
  signals.dropped(db, dropped_key_, {});
  key.close(cause == Cause::kExpiry ? kExpired : kEvicted, 1);
}

// Gives the entry's address afterwards, which is stale if that was its last field.
Entry* Keyspace::drop_due_fields(int db, Entry* entry, uint64_t hash) {
  const memory::ScratchScope scratch(dropped_key_);
  dropped_key_ = entry->key();
  OpenKey& key = open_found(db, dropped_key_, hash, entry, Cause::kExpiry);
  const ExpiredParts parts = types.of(*entry).expire_parts(key, now_);
  for (const std::string& name : parts.names) key.mention(name);
  stats.expired_fields += parts.names.size();
  entry = key.entry();
  if (!parts.names.empty()) signals.dropped(db, dropped_key_, parts);
  key.close(*parts.event, parts.names.empty() ? 0 : 1, parts.emptied);
  return entry;
}

}  // namespace rk
