// A snapshot's walk over one database's table, and the write gate's side of it.
#pragma once

#include <memory>

#include "redkite/base/memory/transient.hpp"
#include "redkite/keyspace/snapshot_walk.hpp"
#include "redkite/storage/table_walk.hpp"

namespace rk {

class DatabaseWalk {
 public:
  // `db` is the table's number at the snapshot's moment, whatever SWAPDB does later.
  DatabaseWalk(KeyTable& table, int db, SnapshotWalk::Sink& sink);
  DatabaseWalk(const DatabaseWalk&) = delete;
  ~DatabaseWalk();

  bool has_yet_to_reach(uint64_t hash) const { return walk_.has_yet_to_reach(hash); }
  void before_change(Entry& entry, uint64_t hash);
  // Keeps just the old deadline, so that sliding TTLs do not send every value ahead.
  void before_deadline_change(Entry& entry, uint64_t hash);
  // The table has left the keyspace. Its keys are freed as they are saved.
  void take_flushed(std::unique_ptr<KeyTable> table);
  // The first table to be flushed counts the bytes of them all, so what it has left over is a later one's.
  void take_over_count(DatabaseWalk& finished);

  bool is_flushed() const { return flushed_ != nullptr; }
  bool done() const { return walk_.done(); }
  void step();
  // Returns whether more remain.
  bool preview(FunctionRef<void(const Entry&)> visit);
  void abandon() { sink_ = nullptr; }

 private:
  bool pass_on(const Entry& entry);
  UnixMs take_old_deadline(const Entry& entry);

  KeyTable& table_;
  int db_;
  SnapshotWalk::Sink* sink_;
  TableWalk<Entry> walk_;
  Cursor preview_cursor_ = 0;
  Table<Member> old_deadlines_;  // Of keys that the walk still needs.
  memory::TransientBytes old_deadline_bytes_{memory::Transient::kOldValues};
  std::unique_ptr<KeyTable> flushed_;
  memory::TransientBytes flushed_bytes_{memory::Transient::kOldValues};
};

}  // namespace rk
