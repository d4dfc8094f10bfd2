// Passes every key to a sink exactly once, as it was when the walk began, while commands go on between steps.
// The write gate sends a key early, and marks it, if it is about to change before the walk gets there. Keys
// made meanwhile are born marked. The walk clears marks as it passes, so outside a walk there are none.
//
// One walk at a time, begun between commands. Destroying it early aborts it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "redkite/keyspace/keyspace.hpp"

namespace rk {

class SnapshotWalk {
 public:
  // It must be done with the entry when it returns, so it either writes a box out or freezes it. Databases
  // come in any order, and keys may have expired.
  using Sink = std::function<void(int db, const Entry&)>;

  SnapshotWalk(Keyspace& keyspace, Sink sink);
  SnapshotWalk(const SnapshotWalk&) = delete;
  ~SnapshotWalk();

  // Passes on about `key_count` keys. Returns whether more remain.
  bool step(size_t key_count);

 private:
  friend Keyspace;
  friend OpenKey;

  void finish_table();

  Sink sink_;
  std::vector<KeyTable*> remaining_;  // Last first.
  std::vector<std::unique_ptr<KeyTable>> flushed_;
};

}  // namespace rk
