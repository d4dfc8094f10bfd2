// Frees the IDMP records that lapse in streams to which nobody writes. Every server does so by its own clock,
// replicas too, and logs nothing: a lapsed record counts for nothing whether it is there or not.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "redkite/base/hash.hpp"
#include "redkite/engine/chores.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

// Made when the first record is, so that streams pay nothing for it on a server that does not use IDMP.
class IdempotencySweeper {
 public:
  explicit IdempotencySweeper(Engine& engine);

 private:
  // The streams of one database that have records, or had them when they were flushed.
  struct Schedule {
    void remove(std::string_view key);

    StringMap<UnixMs> due_by_key;
    std::set<std::pair<UnixMs, std::string>> in_order;
  };

  void follow(int db, std::string_view key, const Entry* entry);
  bool sweep_one();
  void sweep(int db, const std::string& key);

  Keyspace& keyspace_;
  std::vector<Schedule> schedules_;
  Chore chore_;
  Subscription<&Keyspace::Signals::committed> on_commit_;
  Subscription<&Keyspace::Signals::loaded> on_load_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
};

}  // namespace rk
