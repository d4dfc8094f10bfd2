// The databases. Reads come here; changes go through Edit (edit.hpp). Features follow what happens through
// `signals`, and the keyspace never names them.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "redkite/base/hash_slot.hpp"
#include "redkite/base/signal.hpp"
#include "redkite/keyspace/event.hpp"
#include "redkite/keyspace/key_sizes.hpp"
#include "redkite/keyspace/tap.hpp"
#include "redkite/keyspace/usage.hpp"
#include "redkite/keyspace/value_type.hpp"
#include "redkite/storage/compressed.hpp"
#include "redkite/storage/table.hpp"
#include "redkite/storage/value_handle.hpp"

namespace rk {

class Keyspace;
class DatabaseWalk;
class SlotIndex;
class SnapshotWalk;

inline constexpr int kAllDatabases = -1;

enum class Cause { kCommand, kExpiry, kEviction };

// Whose commits are reported, among the keys of one type. With kTimedKeys, `before_change` may stay silent.
enum class Reported : uint8_t { kNoKeys, kTimedKeys, kAllKeys };

// What a lookup does about a key whose deadline has passed.
enum class ExpiryMode {
  kRemove,
  kHide,    // On a replica and under CLIENT PAUSE: it reads as absent, and stays.
  kIgnore,  // While replaying a log or a primary's stream: a later command may yet renew it.
};

struct Notification {
  int db;
  std::string_view key;
  const Event& event;
  std::span<const std::string> fields;  // Of a hash.
};

// A key as a finished edit left it.
struct Commit {
  int db;
  std::string_view key;
  uint64_t hash;
  const Entry* entry;  // Null if the key is gone. After a change of deadline alone, it may be compressed.
  bool had_deadline;
  // The fields of a hash that may have changed; none means any part. Naming them costs time, so it is done
  // only while someone listens to `before_change`.
  std::span<const std::string> fields;
};

// What prefetching has learnt of a key, so that the lookup proper need not work it out again.
struct KeyHint {
  const std::string_view* key;
  uint64_t hash;
  Entry* likely;     // Null if the key was absent.
  uint64_t version;  // Keyspace::version_for at that time; `likely` is stale if it has changed since.
};

// What a feature keeps for one database's keys.
struct Attachment {
  virtual ~Attachment() = default;
};

// One database's keys. It is an object of its own because a flush or swap passes it on whole.
struct KeyTable final : Garbage {
  bool release_some() override { return entries.release_some(); }

  Table<Entry> entries;
  DatabaseWalk* walk = nullptr;  // Set until a running snapshot is done with this table.
  std::unique_ptr<Attachment> dictionaries;
  KeySizes sizes;
};

// A key that is being edited. All live edits of one key share it, so each sees what the others did.
class OpenKey final : public ValueOwner {
 public:
  explicit OpenKey(Keyspace& keyspace) : keyspace_(keyspace) {}

  void before_change() override;
  void before_deadline_change() override;
  void adopt(Entry* entry) override;
  void expand() override;

  void erase();
  void note_overwrite() { overwriting_ = true; }
  // An edit that may replace the value unseen expands it only if it looks after all.
  void expand_unless_overwriting() {
    if (entry_ != nullptr && entry_->compressed() && !overwriting_) expand();
  }
  void mention(std::string_view field);
  void announce(const Event& event);
  void close(const Event& event, uint32_t changes, bool emptied = false);

 private:
  friend Keyspace;

  [[gnu::noinline]] void report_old_value();
  bool is_reported() const;
  void report_commit();
  void pass_tap(Sighting::Kind kind);
  [[gnu::noinline]] void report_sighting(Sighting::Kind kind) const;
  [[gnu::noinline]] void forget_mentions();

  Keyspace& keyspace_;
  KeyTable* table_ = nullptr;
  uint64_t hash_ = 0;
  int db_ = 0;
  int edits_ = 0;
  Cause cause_ = Cause::kCommand;
  Type old_type_ = Type::kString;
  KeySizes::Cell old_size_cell_ = KeySizes::Cell::kUncounted;
  bool existed_ = false;
  bool had_deadline_ = false;
  bool overwriting_ = false;
  bool announced_ = false;
  bool has_mentions_ = false;
  bool owes_commit_ = false;         // Listeners have heard `before_change`.
  std::vector<std::string> fields_;  // For the next event.
  std::vector<std::string> fields_to_commit_;
};

// The steps of a lookup in one database, taken ahead of time as hints. It dies with any flush or swap.
class Prefetcher {
 public:
  explicit Prefetcher(const Table<Entry>& table) : table_(table) {}

  void fetch_bucket(uint64_t hash) const { table_.prefetch_bucket(hash); }
  // The entry that the key probably has, without reading any. Null only if the key is absent.
  Entry* likely_entry(uint64_t hash) const { return table_.likely_record(hash); }
  static void fetch_entry(const Entry* entry) { Table<Entry>::prefetch_record(entry); }
  void fetch_for_insertion(uint64_t hash) const { table_.prefetch_for_insertion(hash); }

 private:
  const Table<Entry>& table_;
};

class Keyspace {
 public:
  // Listeners must not touch the keyspace, except to look keys up from before_flush and before_swap.
  struct Signals {
    Signal<void(int db, std::string_view key, Cause)> changed;
    // These three let a feature keep an index of the values of the types given to `report_commits`. Entries
    // move, so it must not keep their addresses. Of flushes and swaps it hears below.
    //
    // A value is about to be changed or erased, by a command, expiry or eviction. A commit always follows.
    Signal<void(int db, const Entry&)> before_change;
    // After each edit, even a quiet one, of a key that held or now holds such a type.
    Signal<void(const Commit&)> committed;
    // A key has come from a file or from a primary's snapshot. Its value may be compressed.
    Signal<void(int db, const Entry&)> loaded;
    Signal<void(const Notification&)> notified;
    // A client has begun to list the keys that match this pattern, perhaps in order to delete them.
    Signal<void(int db, std::string_view glob)> listed;
    Signal<void(int db, std::string_view key)> erased_while_absent;
    // Expiry or eviction removed the key; or, if `parts` has names, just those parts of its value.
    Signal<void(int db, std::string_view key, const ExpiredParts& parts)> dropped;
    Signal<void(int db)> before_flush;  // Or kAllDatabases.
    Signal<void(int first_db, int second_db)> before_swap;

    // For compression. An edit has changed or expanded a value that can_be_compressed.
    Signal<void(int db, uint64_t hash, const Entry&)> left_plain;
    // A command is about to use a copy of this value. A listener may change its CompressedHeader.
    Signal<void(int db, uint64_t hash, Entry&)> read_compressed;
    // A load has added a key to the keyspace that will replace this one. Listeners may change_form there.
    Signal<void(Keyspace& loading, int db, uint64_t hash)> loading;
  };

  struct Stats {
    uint64_t hits = 0;
    uint64_t misses = 0;
    uint64_t expired_keys = 0;
    uint64_t expired_fields = 0;
    uint64_t evicted_keys = 0;
    // Compaction: the blocks and keys that it has moved, and those that it has looked at and left.
    uint64_t moved_blocks = 0;
    uint64_t unmoved_blocks = 0;
    uint64_t moved_keys = 0;
    uint64_t unmoved_keys = 0;
  };

  explicit Keyspace(int database_count);
  ~Keyspace();

  int database_count() const { return static_cast<int>(tables_.size()); }

  // These see what is stored, which includes keys that have expired, and change nothing. Nor may a visitor.
  // A value may be compressed, so read it through a PlainEntry.
  size_t key_count(int db) const { return table(db).size(); }
  size_t total_key_count() const;
  size_t timed_key_count(int db) const { return table(db).timed_count(); }
  size_t index_bytes(int db) const;
  const KeySizes& key_sizes(int db) const { return tables_[db]->sizes; }
  const Entry* find_stored(int db, std::string_view key) const;
  // As Table::scan.
  Cursor scan(int db, Cursor cursor, size_t count, FunctionRef<void(const Entry&)> visit) const;
  void for_each(int db, FunctionRef<void(const Entry&)> visit) const { scan(db, 0, SIZE_MAX, visit); }
  // The database must not be empty.
  const Entry& random_entry(int db) const;
  // Fills the start of `out` with evictable entries that have a deadline, and gives that part.
  std::span<Entry* const> sample_timed(int db, std::span<Entry*> out) const;
  Prefetcher prefetcher(int db) const { return Prefetcher(table(db)); }

  // From now on keys can be counted and listed by hash slot. There must be just one database, and no key.
  void divide_into_slots();
  bool has_slots() const { return slots_ != nullptr; }
  // These two see what is stored, as `key_count` does, and their cost does not depend on other slots.
  size_t key_count_in_slot(HashSlot slot) const;
  void for_some_in_slot(HashSlot slot, size_t most, FunctionRef<void(const Entry&)> visit) const;

  // The time stands still between calls of set_now, so that one command sees one moment.
  UnixMs now() const { return now_; }
  void set_now(UnixMs now) { now_ = now; }
  bool has_expired(const Entry& entry) const {
    return entry.deadline() < now_ && expiry_mode != ExpiryMode::kIgnore;
  }
  // Whether a command that sets this deadline should delete the key instead.
  bool is_past(UnixMs deadline) const { return deadline <= now_ && expiry_mode == ExpiryMode::kRemove; }

  // Null if the key is absent or has expired. `read` counts as a use, and as a hit or miss.
  const Entry* find(int db, std::string_view key);
  const Entry* read(int db, std::string_view key, bool touch = true);
  // Those two give a plain copy of a compressed value, which lasts until its ReadScope ends. This is for
  // callers that want only the key's type, deadline or use, and so can take it as it is.
  const Entry* read_stored(int db, std::string_view key, bool touch);
  void count_read(int db, std::string_view key, bool found);

  // The next lookups will probably be of these very views, in this order.
  void expect(std::span<const KeyHint> hints) { hints_ = hints; }
  // Changes whenever an entry of this database may have moved or gone, and for null also when one has come.
  uint64_t version_for(int db, const Entry* likely) const {
    return (layout_changes_ + (likely == nullptr ? births_ : 0)) * tables_.size() + db;
  }

  // For Edit. `key` must stay valid until it is closed.
  OpenKey& open(int db, std::string_view key, bool touch = true);

  // For loading: takes the entry, unless its key is there already. No snapshot may be running.
  [[nodiscard]] bool load(int db, Entry* entry, uint64_t hash);
  void reserve(int db, size_t key_count) { tables_[db]->entries.reserve(key_count); }

  // The old keys become garbage. `db` may be kAllDatabases.
  void flush(int db);
  void swap(int first_db, int second_db);
  // Flushes everything and takes the keys of `loaded`, which has as many databases.
  void replace_with(Keyspace& loaded);

  void report_commits(Type type, Reported keys = Reported::kAllKeys) {
    Reported& reported = reported_[static_cast<size_t>(type)];
    reported = std::max(reported, keys);
  }

  // For compression, between commands.
  Entry* find_by_hash(int db, uint64_t hash) const { return tables_[db]->entries.find_by_hash(hash); }
  // Destroys `old`. That is no change to the key, so nobody hears of it.
  void change_form(int db, uint64_t hash, Entry& old, Entry* replacement);
  // They stay with the database's keys through a swap or a load, and end with a flush.
  std::unique_ptr<Attachment>& dictionaries(int db) { return tables_[db]->dictionaries; }
  // Values that pass `test` are never compressed, so that a feature can read them straight from a table.
  void keep_plain(bool (*test)(const Entry&)) { plain_tests_.push_back(test); }
  bool must_stay_plain(const Entry& entry) const;
  bool has_evictable_keys() const;

  // Commands' changes, ever.
  uint64_t change_count() const { return change_count_; }
  void count_changes(uint64_t count) { change_count_ += count; }

  // Nothing falls due before this.
  UnixMs next_deadline() const { return next_deadline_; }
  // One bounded step of removing what fell due before `until`. Returns whether more may remain.
  bool expire_some(UnixMs until);
  // A lookup leaves the due parts of a large value to the sweep. A write calls this for those that it names.
  void expire_named_parts(int db, std::string_view key, std::span<const std::string_view> names);
  // Moves the entries of one sparse page, if that is worthwhile. Returns whether it freed the page.
  bool compact_some();
  // The same for the holes that do not add up to a page. Its gain is small, so call it only now and then.
  void tighten_some();

  ValueTypes types;
  Signals signals;
  Stats stats;
  UsageMeter usage;
  Tap tap;
  ExpiryMode expiry_mode = ExpiryMode::kRemove;

 private:
  friend OpenKey;
  friend class ReadScope;
  friend SnapshotWalk;
  friend class Compactor;
  friend class Evictor;

  struct Found {
    Entry* entry;
    uint64_t hash;
  };

  const Table<Entry>& table(int db) const { return tables_[db]->entries; }
  Found locate(int db, std::string_view key);
  void count_lookup(Sighting::Kind kind, Sighting::Manner manner, int db, std::string_view key, Found found);
  const Entry* plain_copy_of(const Entry& compressed);
  void drop_copies(size_t kept);
  void relocate(void* block);
  Entry* if_live(int db, Found found);
  Entry* expire_if_due(int db, Found found);
  bool has_open_keys() const;
  OpenKey& open_found(int db, std::string_view key, uint64_t hash, Entry* entry, Cause cause);
  // Gives what is left of the entry.
  [[gnu::noinline]] Entry* expire(int db, Entry* entry, uint64_t hash);
  void drop(int db, Entry* entry, uint64_t hash, Cause cause);
  Entry* drop_due_parts(int db, Entry* entry, uint64_t hash, std::span<const std::string_view> names = {});
  void drop_all_parts(int db, Entry* entry, uint64_t hash);
  void note_deadline(UnixMs due) { next_deadline_ = due < next_deadline_ ? due : next_deadline_; }

  void report_loaded(int db, const Entry& entry) const;
  Reported reported(Type type) const { return reported_[static_cast<size_t>(type)]; }

  std::array<Reported, kTypeLimit> reported_{};
  std::vector<std::unique_ptr<KeyTable>> tables_;
  std::unique_ptr<SlotIndex> slots_;
  std::vector<std::unique_ptr<OpenKey>> open_keys_;
  UnixMs now_ = 0;
  UnixMs next_deadline_ = kNever;
  uint64_t change_count_ = 0;
  uint64_t layout_changes_ = 1;
  uint64_t births_ = 0;
  uint32_t compactions_to_skip_ = 0;
  std::span<const KeyHint> hints_;
  std::vector<Entry*> due_;
  std::string dropped_key_;
  std::vector<bool (*)(const Entry&)> plain_tests_;
  std::deque<PlainEntry> copies_;
  size_t copy_count_ = 0;  // Quicker than asking the deque.
};

// What is looked up while it lives dies with it. Each command runs in one. A command that reads any number of
// keys, one after another, puts each in a scope of its own, so that their copies do not pile up.
class ReadScope {
 public:
  explicit ReadScope(Keyspace& keyspace) : keyspace_(keyspace), copies_before_(keyspace.copy_count_) {}
  ReadScope(const ReadScope&) = delete;
  ~ReadScope() {
    if (keyspace_.copy_count_ > copies_before_) keyspace_.drop_copies(copies_before_);
  }

 private:
  Keyspace& keyspace_;
  size_t copies_before_;
};

}  // namespace rk
