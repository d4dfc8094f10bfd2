// Removing keys and hash fields that are due, on access and by the sweep.

#include <algorithm>

#include "redkite/base/hash.hpp"
#include "redkite/base/memory/scratch.hpp"
#include "redkite/keyspace/keyspace.hpp"

namespace rk {
namespace {

constexpr Event kExpired{"expired", kExpiredEvents};
constexpr Event kEvicted{"evicted", kEvictedEvents};

// About a tenth of a millisecond's worth, for one step of the sweep or one lookup.
constexpr size_t kMostPartsAtOnce = 1024;

}  // namespace

bool Keyspace::expire_some(UnixMs until) {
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
    Entry* left = entry;
    if (entry->deadline() < now_) {
      drop(db, entry, hash, Cause::kExpiry);
      left = nullptr;
    } else if (stats.expired_fields - fields_before < kMostPartsAtOnce) {
      left = drop_due_parts(db, entry, hash);
    }
    if (left != nullptr) entries.update(left, left, hash);
  }
  return true;
}

// A large value may have millions of parts due at once. They stay for the sweep, and its type hides them.
Entry* Keyspace::expire(int db, Entry* entry, uint64_t hash) {
  if (entry->deadline() < now_) {
    drop(db, entry, hash, Cause::kExpiry);
    return nullptr;
  }
  if (entry->boxed() && entry->box()->size() > kMostPartsAtOnce) {
    if (entry->box()->outlasts(now_)) return entry;
    drop_all_parts(db, entry, hash);
    return nullptr;
  }
  while (entry != nullptr && entry->due_at() < now_) entry = drop_due_parts(db, entry, hash);
  return entry;
}

void Keyspace::expire_named_parts(int db, std::string_view key, std::span<const std::string_view> names) {
  const uint64_t hash = hash_of(key);
  Entry* entry = table(db).find(key, hash);
  RK_CHECK(entry != nullptr && !names.empty() && expiry_mode == ExpiryMode::kRemove);
  drop_due_parts(db, entry, hash, names);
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

// Gives the entry's address afterwards, or null if that was its last part.
Entry* Keyspace::drop_due_parts(int db, Entry* entry, uint64_t hash,
                                std::span<const std::string_view> names) {
  const memory::ScratchScope scratch(dropped_key_);
  dropped_key_ = entry->key();
  OpenKey& key = open_found(db, dropped_key_, hash, entry, Cause::kExpiry);
  const ExpiredParts parts = types.of(*entry).expire_parts(key, now_, names);
  for (const std::string& name : parts.names) key.mention(name);
  stats.expired_fields += parts.names.size();
  entry = parts.emptied ? nullptr : key.entry();
  if (!parts.names.empty()) signals.dropped(db, dropped_key_, parts);
  key.close(*parts.event, parts.names.empty() ? 0 : 1, parts.emptied);
  return entry;
}

// The events are those of the last parts' going, but only some of the parts are named. The rest are garbage.
void Keyspace::drop_all_parts(int db, Entry* entry, uint64_t hash) {
  const memory::ScratchScope scratch(dropped_key_);
  dropped_key_ = entry->key();
  stats.expired_fields += entry->box()->size();
  OpenKey& key = open_found(db, dropped_key_, hash, entry, Cause::kExpiry);
  const ExpiredParts some = types.of(*entry).expire_parts(key, now_, {});
  for (const std::string& name : some.names) key.mention(name);
  signals.dropped(db, dropped_key_, {});
  constexpr bool kEmptied = true;
  key.close(*some.event, 1, kEmptied);
}

}  // namespace rk
