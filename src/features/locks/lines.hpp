// Who waits for which lock. A request has one Place, which stands in the line of each of its keys. It may
// take its keys only when it is first in all those lines.
//
// Every line is in the order of arrival. So the oldest place of all is first in each of its lines, and waits
// only for holders, never for another place. That is why requests for several keys cannot deadlock or starve.
//
// No wake-up is lost, because a place is tried again whenever its prospects may have changed: when it becomes
// first in a line, when a key at which it is first changes, and when its owner is granted one of its keys.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "features/locks/request.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/upkeep.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {

struct Place {
  LockRequest request() const { return {key_views, owner, terms}; }

  uint64_t arrival;
  int64_t arrived_at_ns;  // On the steady clock.
  int db;
  std::vector<std::string> keys;
  std::vector<std::string_view> key_views;
  std::string owner;
  LockTerms terms;
  uint64_t session_id = 0;
  // With a channel the place stands by itself, until `timeout`. Without one, it lasts while its session
  // blocks.
  std::optional<std::string> channel;
  std::optional<Timer> timeout;
};

class Lines {
 public:
  // `try_place` is called between commands, and never while writes are suspended. It may remove the place.
  Lines(Engine& engine, std::function<void(Place&)> try_place);

  // A place with no channel must belong to a session that has just blocked.
  Place& add(const Session& session, const LockRequest& request);
  void remove(Place& place);

  // These give null if there is none.
  Place* find_blocked(const Session& session);
  Place* find_notified(int db, const LockRequest& request);
  std::vector<Place*> places_of(int db, std::string_view key, std::string_view owner);
  // In the order of arrival.
  std::vector<const Place*> places_at(int db, std::string_view key) const;
  std::vector<Place*> all();
  void for_each_place(FunctionRef<void(const Place&)> visit) const {
    for (const auto& [arrival, place] : places_) visit(place);
  }
  size_t size() const { return places_.size(); }

  // `place` is null for a newcomer, who is first only if nobody waits.
  bool is_first(int db, std::string_view key, const Place* place) const;
  // A client that has retried on a new connection must not queue up behind itself.
  void wake_owner(int db, std::string_view key, std::string_view owner);

 private:
  struct Line {
    std::set<uint64_t> arrivals;
    std::set<std::pair<std::string_view, uint64_t>> by_owner;
  };

  const Line* find_line(int db, std::string_view key) const;
  void wake(uint64_t arrival);
  void wake_first(int db, std::string_view key);
  void wake_every_first();
  void serve();
  void listen_while_needed();

  Engine& engine_;
  std::function<void(Place&)> try_place_;
  uint64_t last_arrival_ = 0;
  std::unordered_map<uint64_t, Place> places_;    // By arrival.
  std::unordered_map<uint64_t, Place*> blocked_;  // By the session's ID.
  std::vector<StringMap<Line>> lines_;            // By database. No line is empty.
  std::set<uint64_t> woken_;
  bool is_serving_planned_ = false;
  Subscription<&Keyspace::Signals::changed> on_change_;
  Subscription<&Keyspace::Signals::before_flush> on_flush_;
  Subscription<&Keyspace::Signals::before_swap> on_swap_;
  Subscription<&Upkeep::suspensions_changed> on_suspension_;
  Subscription<&Waiters::unblocked> on_unblock_;
};

}  // namespace rk
