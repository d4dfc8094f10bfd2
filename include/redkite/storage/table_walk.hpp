// Visits each record that a table had at one moment exactly once, while the table goes on changing. Snapshots
// walk databases and large collections in this way.
//
//   hash order  0 ............. cursor ................................. end
//                   done, no marks  |  unmarked: still to be visited
//                                   |  marked: visited early, or newer than the walk
//
// So the table's owner has two duties. Before it changes or erases a record that the walk `needs`, it deals
// with the old content itself and marks the record. And it marks each new record that the walk has yet to
// reach. The cursor clears marks as it passes, so a finished walk leaves none.
#pragma once

#include <vector>

#include "redkite/base/check.hpp"
#include "redkite/base/hash.hpp"
#include "redkite/storage/table.hpp"

namespace rk {

template <class R>
class TableWalk {
 public:
  // Returns whether the step should go on.
  using Visitor = FunctionRef<bool(R&)>;

  explicit TableWalk(Table<R>& table) : table_(table) {}

  bool done() const { return done_; }
  bool has_yet_to_reach(uint64_t hash) const { return !done_ && !table_.is_before(cursor_, hash); }
  bool needs(const R& record, uint64_t hash) const { return !record.marked() && has_yet_to_reach(hash); }

  // Visits up to a thousand records or so.
  void step(Visitor visit) {
    RK_CHECK(!done_);
    bool goes_on = true;
    bool left_some = false;
    passed_.clear();
    const Cursor next = table_.scan(cursor_, kRecordsPerStep, [&](R& record) {
      if (!record.marked() && !goes_on) {
        left_some = true;
        return;
      }
      if (!record.marked()) goes_on = visit(record);
      passed_.push_back(&record);
    });
    // A cursor cannot stop just anywhere. If it has to stay, those that it passed count as visited early.
    for (R* record : passed_) {
      if (record->marked() != left_some) record->set_marked(left_some);
    }
    if (left_some) return;
    cursor_ = next;
    done_ = next == 0;
  }

  // In place of `step`, once nobody else uses the table: also destroys the records, from the first on.
  void step_and_destroy(Visitor visit) {
    RK_CHECK(!done_);
    passed_.clear();
    const Cursor next =
        table_.scan(destroyed_until_, kRecordsPerStep, [this](R& record) { passed_.push_back(&record); });
    for (R* record : passed_) {
      const uint64_t hash = hash_of(record->key());
      const bool goes_on = !needs(*record, hash) || visit(*record);
      table_.unlink(record, hash);
      R::destroy(record);
      if (!goes_on) return;
    }
    destroyed_until_ = next;
    done_ = next == 0;
  }

 private:
  static constexpr size_t kRecordsPerStep = 1024;

  Table<R>& table_;
  Cursor cursor_ = 0;
  Cursor destroyed_until_ = 0;
  bool done_ = false;
  std::vector<R*> passed_;
};

}  // namespace rk
