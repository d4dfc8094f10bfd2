// Follows keys that lookups have missed, to see who writes them next. If nobody does, the key probably stands
// for nothing. If many of the clients that missed it do, they have all done the same work: a stampede.
//
// It follows as many keys as the tap has slots. A slot goes to whichever key next misses once it is free, so
// the keys that are followed are a fair sample. But a key that misses twice running gets a slot at once.
#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <vector>

#include "features/insight/allowance.hpp"
#include "features/insight/traffic/intent.hpp"
#include "features/insight/traffic/traffic.hpp"

namespace rk::insight {

struct Stampede {
  int db;
  std::string key;
  size_t clients;  // The most that rebuilt it at once, as far as was seen.
  int64_t seen_in_second;
};

class Rebuilds {
 public:
  Rebuilds(Tap& tap, Traffic& traffic) : tap_(tap), traffic_(traffic) {}

  // Why the key is absent, if it was followed when it went.
  std::optional<MissCause> known_cause(const Sighting& miss) const;

  void note_miss(const Sighting& miss, const Intent& intent, KeyFamilies::Id family, MissCause cause);
  // These two are for a key that the tap follows.
  void note_write(const Sighting& write, const Intent& intent);
  void note_removal(const Sighting& removal, UnixMs now);

  // Those of the last minute.
  const std::vector<Stampede>& stampedes() const { return stampedes_; }

  void refill(int64_t elapsed_ms) { allowance_.refill(elapsed_ms); }
  void end_second();
  void forget_keys();
  void forget_stampedes() { stampedes_.clear(); }

 private:
  using Clients = std::bitset<64>;  // By the last bits of their IDs.

  struct Followed {
    bool is(const Sighting& sighting) const { return hash == sighting.hash && db == sighting.db; }

    uint64_t hash = 0;
    uint64_t last_turned_away = 0;
    Clients missed_by;
    Clients rebuilt_by;
    int64_t missed_in_second = 0;  // When the present wait, or the last, began.
    int db = 0;
    KeyFamilies::Id family = 0;
    std::optional<MissCause> gone_by;
    bool is_awaited = false;
    bool was_written = false;
    bool existed_before = false;
  };

  // Counts the sighting against the allowance. Null if the key has no slot.
  Followed* find(const Sighting& sighting);
  Followed* admit(const Sighting& miss);
  void end_wait(Followed& key, uint64_t Counts::*outcome);
  void note_stampede(const Sighting& write, size_t clients);

  Tap& tap_;
  Traffic& traffic_;
  Allowance allowance_{20'000, 20'000};
  memory::TransientVector<Followed> slots_;  // Empty until the first miss.
  size_t awaited_count_ = 0;
  int64_t second_ = 0;
  std::vector<Stampede> stampedes_;
};

}  // namespace rk::insight
