#include "features/insight/stuck_locks.hpp"

#include <set>

#include "features/locks/locks.hpp"

namespace rk::insight {
namespace {

constexpr size_t kMostSuspects = 256;
// A string with less time left frees itself soon enough, and is likelier to mean "once a minute at most".
constexpr int64_t kShortestStuckTtlMs = 60'000;

std::optional<StuckLock> examine_lock(Engine& engine, int db, std::string_view key) {
  const Entry* entry = engine.keyspace.find_stored(db, key);
  if (entry == nullptr || entry->deadline() < engine.now()) return std::nullopt;
  StuckLock stuck{.db = db, .key = std::string(key), .is_string = entry->type() == Type::kString};
  if (entry->has_deadline()) stuck.ttl_ms = entry->deadline() - engine.now();
  if (stuck.is_string) {
    if (stuck.ttl_ms.value_or(INT64_MAX) <= kShortestStuckTtlMs) return std::nullopt;
    return stuck;
  }
  const std::optional<Lock> lock = Lock::in(*entry);
  if (!lock) return std::nullopt;
  // A lock that this process did not grant has been held since before it came here.
  if (const auto grant = engine.feature<LockIndex>().find_grant(db, key, lock->newest_token()))
    stuck.held_ms = engine.now() - grant->granted_at;
  if (stuck.held_ms.value_or(INT64_MAX) < kSecondsUntilStuck * 1000) return std::nullopt;
  return stuck;
}

}  // namespace

std::vector<StuckLock> find_stuck_locks(Engine& engine, const Contests& contests) {
  std::set<std::pair<int, std::string_view>> suspects;
  contests.for_each_lasting(kSecondsUntilStuck,
                            [&](int db, std::string_view key) { suspects.emplace(db, key); });
  const int64_t long_ago_ns = engine.clock.steady_ns() - kSecondsUntilStuck * 1'000'000'000;
  engine.feature<Locks>().lines().for_each_place([&](const Place& place) {
    if (place.arrived_at_ns > long_ago_ns || suspects.size() >= kMostSuspects) return;
    for (const std::string& key : place.keys) suspects.emplace(place.db, key);
  });

  std::vector<StuckLock> stuck;
  for (const auto& [db, key] : suspects) {
    if (auto lock = examine_lock(engine, db, key)) stuck.push_back(std::move(*lock));
  }
  return stuck;
}

}  // namespace rk::insight
