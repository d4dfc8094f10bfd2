#include "features/locks/lines.hpp"

#include <algorithm>

#include "redkite/base/check.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

Lines::Lines(Engine& engine, std::function<void(Place&)> try_place)
    : engine_(engine),
      try_place_(std::move(try_place)),
      lines_(engine.keyspace.database_count()),
      on_change_(engine.keyspace.signals.changed,
                 [this](int db, std::string_view key, Cause) { wake_first(db, key); }),
      on_flush_(engine.keyspace.signals.before_flush, [this](int) { wake_every_first(); }),
      on_swap_(engine.keyspace.signals.before_swap, [this](int, int) { wake_every_first(); }),
      on_suspension_(engine.upkeep().suspensions_changed, [this] { wake_every_first(); }),
      on_unblock_(engine.waiters().unblocked, [this](Session& session) {
        if (Place* place = find_blocked(session)) remove(*place);
      }) {
  listen_while_needed();
}

void Lines::listen_while_needed() {
  on_change_.listen(!places_.empty());
  on_unblock_.listen(!places_.empty());
}

Place& Lines::add(const Session& session, const LockRequest& request) {
  RK_CHECK(request.wait.channel || (session.blocked && !blocked_.contains(session.id)));
  Place& place = places_[++last_arrival_];
  place.arrival = last_arrival_;
  place.arrived_at_ns = engine_.clock.steady_ns();
  place.db = session.db;
  place.keys.assign(request.keys.begin(), request.keys.end());
  place.key_views.assign(place.keys.begin(), place.keys.end());
  place.owner = request.owner;
  place.terms = request.terms;
  place.session_id = session.id;
  place.channel = request.wait.channel;
  if (!place.channel) blocked_.emplace(session.id, &place);
  for (const std::string& key : place.keys) {
    Line& line = lines_[place.db][key];
    line.arrivals.insert(line.arrivals.end(), place.arrival);
    line.by_owner.emplace(place.owner, place.arrival);
  }
  listen_while_needed();
  return place;
}

void Lines::remove(Place& place) {
  const uint64_t arrival = place.arrival;
  for (const std::string& key : place.keys) {
    const auto found = lines_[place.db].find(key);
    RK_CHECK(found != lines_[place.db].end());
    Line& line = found->second;
    const bool was_first = *line.arrivals.begin() == arrival;
    line.arrivals.erase(arrival);
    line.by_owner.erase({place.owner, arrival});
    if (line.arrivals.empty()) {
      lines_[place.db].erase(found);
    } else if (was_first) {
      wake(*line.arrivals.begin());
    }
  }
  if (!place.channel) blocked_.erase(place.session_id);
  woken_.erase(arrival);
  places_.erase(arrival);
  listen_while_needed();
}

const Lines::Line* Lines::find_line(int db, std::string_view key) const {
  if (lines_[db].empty()) return nullptr;
  const auto found = lines_[db].find(key);
  return found == lines_[db].end() ? nullptr : &found->second;
}

Place* Lines::find_blocked(const Session& session) {
  const auto found = blocked_.find(session.id);
  return found == blocked_.end() ? nullptr : found->second;
}

Place* Lines::find_notified(int db, const LockRequest& request) {
  for (Place* place : places_of(db, request.keys.front(), request.owner)) {
    if (place->channel && place->terms.mode == request.terms.mode &&
        std::ranges::equal(place->key_views, request.keys)) {
      return place;
    }
  }
  return nullptr;
}

std::vector<Place*> Lines::places_of(int db, std::string_view key, std::string_view owner) {
  std::vector<Place*> places;
  const Line* line = find_line(db, key);
  if (line == nullptr) return places;
  const auto last = line->by_owner.upper_bound({owner, UINT64_MAX});
  for (auto each = line->by_owner.lower_bound({owner, 0}); each != last; ++each)
    places.push_back(&places_.at(each->second));
  return places;
}

std::vector<const Place*> Lines::places_at(int db, std::string_view key) const {
  std::vector<const Place*> places;
  if (const Line* line = find_line(db, key)) {
    for (const uint64_t arrival : line->arrivals) places.push_back(&places_.at(arrival));
  }
  return places;
}

std::vector<Place*> Lines::all() {
  std::vector<Place*> places;
  places.reserve(places_.size());
  for (auto& [arrival, place] : places_) places.push_back(&place);
  return places;
}

bool Lines::is_first(int db, std::string_view key, const Place* place) const {
  const Line* line = find_line(db, key);
  return line == nullptr || (place != nullptr && *line->arrivals.begin() == place->arrival);
}

void Lines::wake_owner(int db, std::string_view key, std::string_view owner) {
  if (places_.empty()) return;
  for (const Place* place : places_of(db, key, owner)) wake(place->arrival);
}

void Lines::wake(uint64_t arrival) {
  woken_.insert(arrival);
  if (is_serving_planned_) return;
  is_serving_planned_ = true;
  engine_.waiters().defer([this] { serve(); });
}

void Lines::wake_first(int db, std::string_view key) {
  if (const Line* line = find_line(db, key)) wake(*line->arrivals.begin());
}

void Lines::wake_every_first() {
  for (const auto& by_key : lines_) {
    for (const auto& [key, line] : by_key) wake(*line.arrivals.begin());
  }
}

// What a suspension leaves unserved stays woken, and its end plans another round.
void Lines::serve() {
  while (!woken_.empty() && !engine_.upkeep().suspended()) {
    const uint64_t arrival = woken_.extract(woken_.begin()).value();
    try_place_(places_.at(arrival));
  }
  is_serving_planned_ = false;
}

}  // namespace rk
