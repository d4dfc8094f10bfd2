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
  struct Acquisition {
    int db;
    std::string key;
    std::string owner;
    int64_t token;
    int64_t lease_ms;
  };

  explicit Watchdogs(Engine& engine) : engine_(engine) {}

  // Of two by one session for one acquisition, the one that reaches further counts.
  void start(Session& session, Acquisition acquisition, int64_t longest_ms);
  void stop(int db, std::string_view key, int64_t token);
  // For a lock that is leaving this server: lengthens each lease as far as its renewals could have taken it.
  void renew_to_the_end(int db, std::string_view key);
  void renew_all_to_the_end();

  size_t size() const { return watchdogs_.size(); }
  uint64_t renewals = 0;

 private:
  struct Watchdog {
    Watchdog(Watchdogs& all, Session& session, Acquisition acquisition, int64_t until_ms);
    ~Watchdog();

    bool guards(int db, std::string_view key) const { return acquisition.db == db && acquisition.key == key; }
    void plan_renewal() { timer.start(std::max<int64_t>(acquisition.lease_ms / 3, 1)); }

    Engine& engine;
    uint64_t session_id;
    Acquisition acquisition;
    int64_t until_ms;  // On the steady clock. No renewal reaches beyond it.
    Timer timer;
  };
  enum class Outcome { kGoOn, kEnd };

  int64_t steady_ms() const { return engine_.clock.steady_ns() / 1'000'000; }
  void on_timer(Watchdog& watchdog);
  Outcome renew(const Watchdog& watchdog, int64_t lease_ms);

  Engine& engine_;
  // By token. The keys of one MACQUIRE share a token, and so do copies of a lock.
  std::multimap<int64_t, Watchdog> watchdogs_;
};

}  // namespace rk
