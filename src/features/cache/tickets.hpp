// The right to rebuild a cached value: at most one ticket for a key. A command that writes to the key voids
// it, even a delete that finds nothing, and so do a flush, its lease's end and a change of role. Voiding
// wakes the key's waiters, and is no change to the key. Tickets live in memory only.
#pragma once

#include <list>
#include <string>
#include <unordered_map>
#include <vector>

#include "redkite/base/hash.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class Fence;

class Tickets {
 public:
  explicit Tickets(Engine& engine);

  // Zero if the key has none.
  int64_t number_for(int db, std::string_view key) const;
  // The key must have none.
  int64_t issue(int db, std::string_view key, int64_t lease_ms);
  void revoke(int db, std::string_view key);

  size_t size() const { return by_age_.size(); }

 private:
  struct Ticket {
    Ticket(Tickets& all, int db, std::string_view key, int64_t number)
        : db(db),
          key(key),
          number(number),
          lease(all.engine_.scheduler, [&all, this] { all.revoke(this->db, this->key); }) {}

    // With its nodes in the list, the index and the scheduler.
    size_t bytes() const { return sizeof(Ticket) + key.size() + 128; }

    int db;
    std::string key;
    int64_t number;
    Timer lease;
  };
  using Index = std::unordered_map<std::string_view, std::list<Ticket>::iterator, StringHash>;

  void revoke_all(int db);
  void revoke_on_change_of_role();
  bool crowd_out_data() const;
  void listen(bool listening);

  Engine& engine_;
  Fence& fence_;
  std::list<Ticket> by_age_;
  std::vector<Index> by_key_;  // By database.
  size_t bytes_ = 0;
  bool issued_by_replica_ = false;
  Subscription<&Keyspace::Signals::changed> on_change_;
  Subscription<&Keyspace::Signals::erased_while_absent> on_erase_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
  Subscription<&Hooks::after_command> on_command_;
};

}  // namespace rk
