#include "redkite/keyspace/snapshot_walk.hpp"

#include <algorithm>

#include "redkite/base/check.hpp"

namespace rk {
namespace {

bool is_long_string(const Entry& entry) {
  return entry.type() == Type::kString && entry.value().size() > SnapshotWalk::kLongestCopiedString;
}

}  // namespace

SnapshotWalk::SnapshotWalk(Keyspace& keyspace, Sink& sink) : sink_(&sink) {
  for (int db = keyspace.database_count() - 1; db >= 0; --db) {
    KeyTable& table = *keyspace.tables_[db];
    RK_CHECK(table.walk == nullptr);
    if (table.entries.size() == 0) continue;
    table.walk = this;
    table.db_in_snapshot = db;
    table.cursor = 0;
    remaining_.push_back(&table);
  }
}

SnapshotWalk::~SnapshotWalk() {
  abandon();
  while (step(SIZE_MAX)) {
  }
}

bool SnapshotWalk::step(size_t key_count) {
  if (remaining_.empty()) return false;
  for (Entry* entry : std::exchange(lent_, {})) entry->set_marked(true);
  KeyTable& table = *remaining_.back();
  const Cursor next = table.entries.scan(table.cursor, key_count, [&](Entry& entry) {
    entry.marked() ? entry.set_marked(false) : pass_on(table.db_in_snapshot, entry);
  });
  if (!lent_.empty()) {
    // The cursor stays before the lent strings, so their neighbours must not be passed on again.
    table.entries.scan(table.cursor, key_count, [](Entry& entry) { entry.set_marked(true); });
    for (Entry* entry : lent_) entry->set_marked(false);
    return true;
  }
  table.cursor = next;
  if (table.cursor == 0) finish_table();
  return !remaining_.empty();
}

bool SnapshotWalk::preview(size_t key_count, FunctionRef<void(const Entry&)> visit) {
  if (previewed_tables_ == remaining_.size()) return false;
  preview_cursor_ =
      remaining_[previewed_tables_]->entries.scan(preview_cursor_, key_count, [visit](Entry& entry) {
        if (!entry.marked()) visit(entry);
      });
  if (preview_cursor_ == 0) ++previewed_tables_;
  return previewed_tables_ < remaining_.size();
}

void SnapshotWalk::pass_on(int db, Entry& entry) {
  if (sink_ == nullptr) return;
  if (!is_long_string(entry)) return sink_->take(db, entry);
  lent_.push_back(&entry);
  sink_->borrow(db, entry);
}

void SnapshotWalk::pass_on_early(int db, Entry& entry) {
  const bool was_lent = std::erase(lent_, &entry) > 0;
  if (sink_ != nullptr) was_lent ? sink_->recall(entry) : sink_->take(db, entry);
  entry.set_marked(true);
}

void SnapshotWalk::pass_on_before_patch(int db, Entry& entry, size_t offset, size_t count) {
  if (sink_ == nullptr || !is_long_string(entry) || count > kLongestCopiedString)
    return pass_on_early(db, entry);
  if (std::ranges::find(lent_, &entry) == lent_.end()) pass_on(db, entry);
  sink_->preserve(entry, offset, count);
}

void SnapshotWalk::finish_table() {
  KeyTable* table = remaining_.back();
  remaining_.pop_back();
  table->walk = nullptr;
  for (auto& flushed : flushed_) {
    if (flushed.get() == table) garbage::add(std::move(flushed), table->entries.size());
  }
}

}  // namespace rk
