// Moves a spare replica to a primary that has lost all of its own. No vote is needed: every replica applies
// the same rule, and it picks only one of them.
#pragma once

#include "features/cluster/protocol/context.hpp"

namespace rk::cluster {

class ReplicaMigration : Context {
 public:
  explicit ReplicaMigration(const Context& context) : Context(context) {}

  // The primary to which this node should move now, or null. Call it at every tick.
  Node* choose_primary();

 private:
  Node* watch_orphans();
  bool is_the_spare() const;
};

}  // namespace rk::cluster
