// One engine for all of a target's inputs. Only the targets' own commands go to it, never fuzzed ones.
#pragma once

#include "conversation/conversation.hpp"
#include "redkite/storage/garbage.hpp"

namespace rk::test {

inline TestEngine& emptied_engine() {
  static TestEngine& engine = *new TestEngine("--databases 2 --rdbchecksum no --lua-memory-limit 16mb");
  engine.run("FLUSHALL");
  while (garbage::collect_some()) {
  }
  engine.events();
  engine.replicated();
  return engine;
}

}  // namespace rk::test
