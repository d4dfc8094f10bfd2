// Passes every key to a sink exactly once, as it was when the walk began, while commands go on between steps.
// The write gate sends a key early, and marks it, if it is about to change before the walk gets there. Keys
// made meanwhile are born marked. The walk clears marks as it passes, so outside a walk there are none.
//
// One walk at a time, begun between commands. Destroying it early clears the remaining marks in one long
// pass.
#pragma once

#include <memory>
#include <vector>

#include "redkite/keyspace/keyspace.hpp"

namespace rk {

class SnapshotWalk {
 public:
  // Databases come in any order, and keys may have expired.
  class Sink {
   public:
    // Must be done with the entry when it returns, so it either writes a box out or freezes it.
    virtual void take(int db, const Entry& entry) = 0;
    // For a string that is too long to copy at once. It stays put until the next step. Before that,
    // `preserve` warns that some of its bytes are about to change in place, and `recall` of any other change.
    virtual void borrow(int db, const Entry& entry) = 0;
    virtual void preserve(const Entry& entry, size_t offset, size_t count) = 0;
    virtual void recall(const Entry& entry) = 0;

   protected:
    ~Sink() = default;
  };

  static constexpr size_t kLongestCopiedString = size_t{1} << 20;

  SnapshotWalk(Keyspace& keyspace, Sink& sink);
  SnapshotWalk(const SnapshotWalk&) = delete;
  ~SnapshotWalk();

  // Passes on about `key_count` keys. Returns whether more remain.
  bool step(size_t key_count);
  // The same, before the first step, to look at each key that the sink has not had yet.
  bool preview(size_t key_count, FunctionRef<void(const Entry&)> visit);
  // The sink hears no more, and the remaining steps only clear marks.
  void abandon() { sink_ = nullptr; }

 private:
  friend Keyspace;
  friend OpenKey;

  void pass_on(int db, Entry& entry);
  void pass_on_early(int db, Entry& entry);
  void pass_on_before_patch(int db, Entry& entry, size_t offset, size_t count);
  void finish_table();

  Sink* sink_;
  std::vector<KeyTable*> remaining_;  // Last first.
  std::vector<std::unique_ptr<KeyTable>> flushed_;
  std::vector<Entry*> lent_;  // Unmarked and ahead of the cursor, so that the gate reports their changes.
  size_t previewed_tables_ = 0;
  Cursor preview_cursor_ = 0;
};

}  // namespace rk
