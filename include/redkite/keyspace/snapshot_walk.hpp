// Passes every key to a sink exactly once, as it was when the walk began, while commands go on between steps.
// The write gate sends a key early if it is about to change before the walk gets there; table_walk.hpp shows
// how marks keep track of that.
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
    // Must be done with the entry when it returns, so it either writes a box out or freezes it. The entry's
    // own deadline may be newer than the snapshot. Returns whether the present step should go on.
    virtual bool take(int db, const Entry& entry, UnixMs deadline) = 0;

   protected:
    ~Sink() = default;
  };

  SnapshotWalk(Keyspace& keyspace, Sink& sink);
  SnapshotWalk(const SnapshotWalk&) = delete;
  ~SnapshotWalk();

  bool done() const { return remaining_.empty(); }
  // Passes on up to a thousand keys or so.
  void step();
  // Before the first step: looks at some of the keys that the sink has not had yet. Returns whether more
  // remain.
  bool preview(FunctionRef<void(const Entry&)> visit);
  // The sink hears no more, and the remaining steps only clear marks.
  void abandon();

 private:
  std::vector<std::unique_ptr<DatabaseWalk>> remaining_;
  size_t previewed_count_ = 0;
};

}  // namespace rk
