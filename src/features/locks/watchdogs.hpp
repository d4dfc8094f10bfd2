// KEEPALIVE. A watchdog renews one acquisition for one connection, every third of a lease. It ends with the
// release, or at the first renewal that finds the connection closed, the lock gone or its time used up.
// While the server refuses writes it skips its renewals, and the lease runs on.
#pragma once

#include <map>
#include <string>

#include "redkite/engine/engine.hpp"

namespace rk {

class Watchdogs {
 public:
  struct Terms {
    int64_t token;
    int64_t lease_ms;
    UnixMs until;  // No renewal reaches beyond this.
  };

  explicit Watchdogs(Engine& engine) : engine_(engine) {}

  // For a LOCK.ACQUIRE. Of two by one session for one token, the one that reaches further counts.
  void start(const Call& call, const Terms& terms);
  void stop(int db, std::string_view key, int64_t token);

  size_t size() const { return watchdogs_.size(); }
  uint64_t renewals = 0;

 private:
  using Id = std::pair<int64_t, uint64_t>;  // The token, and the session's ID.

  struct Watchdog {
    Watchdog(Watchdogs& all, const Call& call, const Terms& terms);
    ~Watchdog();

    void plan_renewal() { timer.start(std::max<int64_t>(terms.lease_ms / 3, 1)); }

    Engine& engine;
    CommandEntry& command;
    uint64_t session_id;
    int db;
    std::string key;
    Terms terms;
    Timer timer;
  };

  void on_timer(Watchdog& watchdog);
  // Returns whether to go on.
  bool renew(const Watchdog& watchdog);
  bool may_write(const Watchdog& watchdog, Session& session) const;

  Engine& engine_;
  std::map<Id, Watchdog> watchdogs_;
};

}  // namespace rk
