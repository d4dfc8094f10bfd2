// The right to rebuild a cached value.
//
//   issued --> leased --(its lease ends)--> late --(a minute passes)--> void
//
// A key has at most one leased ticket, and other callers wait for that one. A late ticket holds nobody up,
// but can still store. A command that writes to the key voids all its tickets, even a delete that finds
// nothing, and so do a flush, a listing that matches the key and a change of role. So whoever holds a valid
// ticket began to load after the last invalidation. Voiding is no change to the key. Tickets live in memory
// only.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "redkite/base/hash.hpp"
#include "redkite/engine/engine.hpp"

namespace rk {

class Tickets {
 public:
  explicit Tickets(Engine& engine);

  bool is_leased(int db, std::string_view key) const;
  bool is_valid(int db, std::string_view key, int64_t number) const;
  size_t size() const { return tickets_.size(); }

  // The key must have no leased ticket.
  int64_t issue(int db, std::string_view key, int64_t lease_ms);
  // The key must have a leased ticket. Publishes its name when that lease ends in any way, unless
  // `timeout_ms` has passed by then. Zero means no limit.
  void notify_at_lease_end(int db, std::string_view key, std::string_view channel, int64_t timeout_ms);

  // The ticket must be valid.
  void void_ticket(int64_t number);
  void void_keys_if(int db, FunctionRef<bool(std::string_view key)> test);

 private:
  // All that is known of one key. It goes with its last ticket.
  struct Rebuild {
    std::set<int64_t> numbers;
    int64_t leased_number = 0;
    StringMap<int64_t> channels;  // Each with the steady time in milliseconds at which its wait ends.
  };
  using Rebuilds = StringMap<Rebuild>;

  struct Ticket {
    Ticket(Tickets& all, int64_t number, int db, Rebuilds::reference rebuild)
        : db(db),
          key(rebuild.first),
          rebuild(rebuild.second),
          timer(all.engine_.scheduler, [&all, number] { all.on_timer(number); }) {}

    int db;
    const std::string& key;
    Rebuild& rebuild;
    Timer timer;
  };

  int64_t steady_ms() const { return engine_.clock.steady_ns() / 1'000'000; }
  void on_timer(int64_t number);
  void end_lease(Ticket& ticket);
  void void_key(int db, std::string_view key);
  void void_database(int db);
  void void_on_change_of_role();
  bool crowd_out_data() const;
  void listen_while_needed();

  Engine& engine_;
  int64_t last_number_;
  std::map<int64_t, Ticket> tickets_;  // By number, so oldest first.
  std::vector<Rebuilds> rebuilds_;     // By database.
  size_t bytes_ = 0;
  bool issued_by_replica_ = false;
  Subscription<&Keyspace::Signals::changed> on_change_;
  Subscription<&Keyspace::Signals::erased_while_absent> on_erase_;
  Subscription<&Keyspace::Signals::listed> on_listing_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
  Subscription<&Hooks::after_command> on_command_;
};

}  // namespace rk
