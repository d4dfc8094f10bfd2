#include "redkite/keyspace/keyspace.hpp"

#include <algorithm>

#include "keyspace/database_walk.hpp"
#include "keyspace/slot_index.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/base/memory/memory.hpp"

namespace rk {
namespace {

constexpr Event kKeyMiss{"keymiss", kKeyMissEvents};

Sighting::Kind lookup_kind(bool found) { return found ? Sighting::kHit : Sighting::kMiss; }
Sighting::Manner lookup_manner(bool touch) {
  return touch ? Sighting::Manner::kUsual : Sighting::Manner::kPeek;
}

}  // namespace

Keyspace::Keyspace(int database_count) : tables_(database_count) {
  for (auto& table : tables_) table = std::make_unique<KeyTable>();
}

Keyspace::~Keyspace() = default;

[[gnu::always_inline]] inline Keyspace::Found Keyspace::locate(int db, std::string_view key) {
  RK_DCHECK(db >= 0 && db < database_count());
  const bool hinted =
      !hints_.empty() && hints_[0].key->data() == key.data() && hints_[0].key->size() == key.size();
  const uint64_t hash = hinted ? hints_[0].hash : hash_of(key);
  if (hinted) {
    const KeyHint& hint = std::exchange(hints_, hints_.subspan(1))[0];
    if (hint.version == version_for(db, hint.likely) &&
        (hint.likely == nullptr || same_bytes(hint.likely->key(), key)))
      return {hint.likely, hash};
  }
  return {tables_[db]->entries.find(key, hash), hash};
}

inline Entry* Keyspace::if_live(int db, Found found) {
  return found.entry == nullptr || found.entry->due_at() >= now_ ? found.entry : expire_if_due(db, found);
}

[[gnu::always_inline]] inline void Keyspace::count_lookup(Sighting::Kind kind, Sighting::Manner manner,
                                                          int db, std::string_view key, Found found) {
  ++(kind == Sighting::kHit ? stats.hits : stats.misses);
  if (tap.lets_through(kind, found.hash)) [[unlikely]] {
    tap.sighted({kind, manner, db, key, found.hash, found.entry});
  }
  if (kind == Sighting::kMiss) signals.notified({db, key, kKeyMiss});
}

Entry* Keyspace::expire_if_due(int db, Found found) {
  if (expiry_mode != ExpiryMode::kRemove) return has_expired(*found.entry) ? nullptr : found.entry;
  for (const auto& open : open_keys_) {
    if (open->edits_ > 0 && open->entry_ == found.entry)
      return found.entry;  // It was alive when it was opened.
  }
  return expire(db, found.entry, found.hash);
}

const Entry* Keyspace::find_stored(int db, std::string_view key) const {
  return table(db).find(key, hash_of(key));
}

Cursor Keyspace::scan(int db, Cursor cursor, size_t count, FunctionRef<void(const Entry&)> visit) const {
  return table(db).scan(cursor, count, visit);
}

const Entry& Keyspace::random_entry(int db) const {
  RK_CHECK(key_count(db) > 0);
  return *table(db).random();
}

std::span<Entry* const> Keyspace::sample_timed(int db, std::span<Entry*> out) const {
  constexpr bool kTimedOnly = true;
  return out.first(table(db).sample_evictable(out, kTimedOnly));
}

size_t Keyspace::total_key_count() const {
  size_t count = 0;
  for (int db = 0; db < database_count(); ++db) count += key_count(db);
  return count;
}

size_t Keyspace::index_bytes(int db) const {
  return table(db).overhead_bytes() + (has_slots() ? slots_->memory_bytes() : 0);
}

void Keyspace::divide_into_slots() {
  RK_CHECK(database_count() == 1 && key_count(0) == 0);
  slots_ = std::make_unique<SlotIndex>();
}

size_t Keyspace::key_count_in_slot(HashSlot slot) const {
  RK_CHECK(has_slots() && slot < kHashSlotCount);
  return slots_->count(slot);
}

void Keyspace::for_some_in_slot(HashSlot slot, size_t most, FunctionRef<void(const Entry&)> visit) const {
  RK_CHECK(has_slots() && slot < kHashSlotCount);
  slots_->visit_some(slot, most, table(0), visit);
}

const Entry* Keyspace::find(int db, std::string_view key) {
  const Entry* entry = if_live(db, locate(db, key));
  return entry != nullptr && entry->compressed() ? plain_copy_of(*entry) : entry;
}

const Entry* Keyspace::read(int db, std::string_view key, bool touch) {
  const Found found = locate(db, key);
  Entry* entry = if_live(db, found);
  const bool is_compressed = entry != nullptr && entry->compressed();
  if (is_compressed && touch) signals.read_compressed(db, found.hash, *entry);
  if (entry != nullptr && touch) usage.note_read(*entry, now_);
  count_lookup(lookup_kind(entry != nullptr), lookup_manner(touch), db, key, {entry, found.hash});
  return is_compressed ? plain_copy_of(*entry) : entry;
}

const Entry* Keyspace::read_stored(int db, std::string_view key, bool touch) {
  const Found found = locate(db, key);
  Entry* entry = if_live(db, found);
  if (entry != nullptr && touch) usage.note_read(*entry, now_);
  count_lookup(lookup_kind(entry != nullptr), lookup_manner(touch), db, key, {entry, found.hash});
  return entry;
}

void Keyspace::count_read(int db, std::string_view key, bool found) {
  count_lookup(lookup_kind(found), Sighting::Manner::kUsual, db, key, {nullptr, hash_of(key)});
}

[[gnu::flatten]] OpenKey& Keyspace::open(int db, std::string_view key, bool touch) {
  const auto [found, hash] = locate(db, key);
  for (const auto& open : open_keys_) {
    if (open->edits_ > 0 && open->hash_ == hash && open->db_ == db && open->key_ == key) {
      ++open->edits_;
      return *open;
    }
  }
  Entry* entry = if_live(db, {found, hash});
  if (entry != found && expiry_mode == ExpiryMode::kHide) expire(db, found, hash);  // A write needs it gone.
  if (entry != nullptr && touch) usage.note_read(*entry, now_);
  return open_found(db, key, hash, entry, Cause::kCommand);
}

OpenKey& Keyspace::open_found(int db, std::string_view key, uint64_t hash, Entry* entry, Cause cause) {
  size_t unused = 0;
  while (unused < open_keys_.size() && open_keys_[unused]->edits_ > 0) ++unused;
  if (unused == open_keys_.size()) open_keys_.push_back(std::make_unique<OpenKey>(*this));
  OpenKey& open = *open_keys_[unused];
  open.key_ = key;
  open.entry_ = entry;
  open.table_ = tables_[db].get();
  open.hash_ = hash;
  open.db_ = db;
  open.edits_ = 1;
  open.cause_ = cause;
  open.existed_ = entry != nullptr;
  open.had_deadline_ = entry != nullptr && entry->has_deadline();
  open.old_type_ = entry != nullptr ? entry->type() : Type::kString;
  open.old_size_cell_ = KeySizes::cell_of(entry);
  open.overwriting_ = open.announced_ = false;
  return open;
}

bool Keyspace::has_open_keys() const {
  return std::ranges::any_of(open_keys_, [](const auto& open) { return open->edits_ > 0; });
}

bool Keyspace::load(int db, Entry* entry, uint64_t hash) {
  KeyTable& keys = *tables_[db];
  RK_CHECK(keys.walk == nullptr);
  RK_DCHECK(hash == hash_of(entry->key()));
  if (keys.entries.find(entry->key(), hash) != nullptr) return false;
  ++births_;
  keys.entries.insert(entry, hash);
  if (has_slots()) slots_->add(entry->key(), hash);
  keys.sizes.move(KeySizes::Cell::kUncounted, KeySizes::cell_of(entry));
  note_deadline(entry->due_at());
  if (signals.loaded.heard()) report_loaded(db, *entry);
  return true;
}

void Keyspace::report_loaded(int db, const Entry& entry) const {
  if (reported(entry.type()) >= (entry.has_deadline() ? Reported::kTimedKeys : Reported::kAllKeys))
    signals.loaded(db, entry);
}

void Keyspace::flush(int db) {
  RK_CHECK(db >= kAllDatabases && db < database_count() && !has_open_keys());
  signals.before_flush(db);
  ++layout_changes_;
  for (auto& table : db == kAllDatabases ? std::span(tables_) : std::span(tables_).subspan(db, 1)) {
    const size_t key_count = table->entries.size();
    table->dictionaries.reset();
    if (key_count == 0) continue;
    change_count_ += key_count;
    if (has_slots()) garbage::add(std::exchange(slots_, std::make_unique<SlotIndex>()), /*objects=*/0);
    std::unique_ptr<KeyTable> old = std::exchange(table, std::make_unique<KeyTable>());
    if (DatabaseWalk* walk = old->walk) {
      walk->take_flushed(std::move(old));
    } else {
      garbage::add(std::move(old), key_count);
    }
  }
  if (std::ranges::all_of(tables_, [](const auto& table) { return table->entries.size() == 0; }))
    usage.forget_keys();
}

void Keyspace::swap(int first_db, int second_db) {
  RK_CHECK(std::min(first_db, second_db) >= 0 && std::max(first_db, second_db) < database_count());
  RK_CHECK(!has_open_keys());
  signals.before_swap(first_db, second_db);
  ++layout_changes_;
  std::swap(tables_[first_db], tables_[second_db]);
  ++change_count_;
}

void Keyspace::replace_with(Keyspace& loaded) {
  RK_CHECK(loaded.database_count() == database_count() && loaded.has_slots() == has_slots());
  flush(kAllDatabases);
  for (size_t db = 0; db < tables_.size(); ++db) {
    // A table that a snapshot holds has to stay where the walk can find it. After the flush it is empty.
    if (DatabaseWalk* walk = tables_[db]->walk) walk->take_flushed(std::move(tables_[db]));
    tables_[db] = std::exchange(loaded.tables_[db], std::make_unique<KeyTable>());
  }
  std::swap(slots_, loaded.slots_);
  note_deadline(loaded.next_deadline_);
  if (!signals.loaded.heard()) return;
  for (int db = 0; db < database_count(); ++db)
    for_each(db, [&](const Entry& entry) { report_loaded(db, entry); });
}

bool Keyspace::compact_some() {
  // Sparse pages that cannot be emptied stay so, and finding that out takes a look at every size class.
  constexpr uint32_t kCallsSkipped = 15;
  constexpr size_t kToleratedBytes = size_t{32} * 1024;
  if (!memory::entries.is_sparse()) return false;
  if (compactions_to_skip_ > 0) {
    --compactions_to_skip_;
    return false;
  }
  const auto move = [this](void* block) { relocate(block); };
  if (memory::entries.evacuate_page(move)) return true;
  memory::entries.tighten_a_class(kToleratedBytes, move);
  compactions_to_skip_ = kCallsSkipped;
  return false;
}

void Keyspace::tighten_some() {
  constexpr size_t kToleratedBytes = size_t{8} * 1024;
  compactions_to_skip_ = 0;
  if (memory::entries.is_sparse())
    memory::entries.tighten_a_class(kToleratedBytes, [this](void* block) { relocate(block); });
}

void Keyspace::relocate(void* block) {
  ++layout_changes_;
  auto* entry = static_cast<Entry*>(block);
  const uint64_t hash = hash_of(entry->key());
  // An entry that no database holds is garbage, or still being loaded; it stays.
  for (const auto& table : tables_) {
    if (!table->entries.contains_address(entry, hash)) continue;
    ++stats.moved_keys;
    ++stats.moved_blocks;
    return table->entries.update(entry, Entry::relocate(entry), hash);
  }
}

}  // namespace rk
