#include "redkite/keyspace/snapshot_walk.hpp"

#include <cassert>

namespace rk {

SnapshotWalk::SnapshotWalk(Keyspace& keyspace, Sink sink) : sink_(std::move(sink)) {
  for (int db = keyspace.database_count() - 1; db >= 0; --db) {
    KeyTable& table = *keyspace.tables_[db];
    assert(table.walk == nullptr);
    if (table.entries.size() == 0) continue;
    table.walk = this;
    table.db_in_snapshot = db;
    table.cursor = 0;
    remaining_.push_back(&table);
  }
}

SnapshotWalk::~SnapshotWalk() {
  while (!remaining_.empty()) {
    const KeyTable& table = *remaining_.back();
    table.entries.scan(table.cursor, SIZE_MAX, [](Entry& entry) { entry.set_marked(false); });
    finish_table();
  }
}

bool SnapshotWalk::step(size_t key_count) {
  if (remaining_.empty()) return false;
  KeyTable& table = *remaining_.back();
  table.cursor = table.entries.scan(table.cursor, key_count, [&](Entry& entry) {
    entry.marked() ? entry.set_marked(false) : sink_(table.db_in_snapshot, entry);
  });
  if (table.cursor == 0) finish_table();
  return !remaining_.empty();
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
