#include "features/insight/doctor.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "features/admin/info/memory_report.hpp"
#include "features/insight/observer.hpp"
#include "features/insight/stuck_locks.hpp"
#include "features/replication/replication.hpp"
#include "redkite/base/text.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk::insight {
namespace {

// With fewer events than this in the last few seconds, a fault is neither certain nor worth mending.
constexpr uint64_t kFewestEvents = 50;

double share(auto part, auto whole) {
  return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

std::string percent(double fraction) { return fmt::format("{:.0f}%", 100 * fraction); }

// To two digits, since more would claim too much for an estimate.
double rounded(double count) {
  const double unit = std::pow(10, std::floor(std::log10(count)) - 1);
  return std::round(count / unit) * unit;
}

std::string duration_text(double ms) {
  const double seconds = std::max(ms / 1000, 0.0);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} minutes", seconds / 60);
  return fmt::format("{:.0f} hours", seconds / 3600);
}

class Doctor {
 public:
  Doctor(Engine& engine, const FamilyCensus& census, const Viewer& viewer)
      : engine_(engine),
        observer_(engine.feature<Observer>()),
        census_(census),
        viewer_(viewer),
        recent_of_all_(observer_.traffic.recent_of_all()) {}

  std::vector<Finding> diagnose() {
    check_locks();
    check_stampedes();
    check_refused_writes();
    for (KeyFamilies::Id id = 0; id < observer_.families.id_limit(); ++id) {
      const std::string_view name = observer_.families.name(id);
      if (name.empty() || !viewer_.may_see_family(name)) continue;
      const Family family{id, name, census_.of(observer_.families, id), observer_.traffic.recent(id)};
      check_evictions(family);
      check_absent_keys(family);
      check_expiry_wave(family);
      check_never_read(family);
    }
    return std::move(findings_);
  }

 private:
  struct Family {
    KeyFamilies::Id id;
    std::string_view name;
    const Holdings& holdings;
    Counts recent;
  };

  void check_locks();
  void check_stampedes();
  void check_refused_writes();
  void check_evictions(const Family& family);
  void check_absent_keys(const Family& family);
  void check_expiry_wave(const Family& family);
  void check_never_read(const Family& family);

  bool is_short_of_room() const;
  double writes_per_second(const Family& family) const;
  std::string visible_family_of(std::string_view key);
  void report(Finding finding);

  Engine& engine_;
  Observer& observer_;
  const FamilyCensus& census_;
  const Viewer& viewer_;
  Counts recent_of_all_;
  std::vector<Finding> findings_;
};

void Doctor::report(Finding finding) {
  const auto is_alike = [&](const Finding& old) {
    return old.kind == finding.kind && old.family == finding.family;
  };
  if (std::ranges::none_of(findings_, is_alike)) findings_.push_back(std::move(finding));
}

// A bulk load is over as soon as it stops. Writes after misses go on while there are lookups, so a lull in
// them counts for little.
double Doctor::writes_per_second(const Family& family) const {
  constexpr size_t kLatestSeconds = 2;
  const uint64_t latest = observer_.traffic.recent(family.id, kLatestSeconds).writes;
  const uint64_t after_misses = std::min(family.recent.misses(), family.recent.stores);
  return std::max(share(latest, kLatestSeconds), share(after_misses, Traffic::kRecentSeconds));
}

// A user who may see the key but not its family gets the key's own name.
std::string Doctor::visible_family_of(std::string_view key) {
  KeyFamilies& families = observer_.families;
  const std::string_view name =
      families.name(observer_.is_learning ? families.single_out(key) : families.find(key));
  return std::string(viewer_.may_see_family(name) ? name : key);
}

// A lock that is held for long is healthy as long as nobody else wants it.
void Doctor::check_locks() {
  for (const StuckLock& lock : find_stuck_locks(engine_, observer_.contests)) {
    if (!viewer_.may_see_key(lock.db, lock.key)) continue;
    const std::string family = visible_family_of(lock.key);
    const std::string held = lock.held_ms ? duration_text(static_cast<double>(*lock.held_ms))
                                          : "at least " + duration_text(kSecondsUntilStuck * 1000);
    const std::string end = lock.ttl_ms ? "It expires in " + duration_text(static_cast<double>(*lock.ttl_ms))
                                        : "It has no TTL, so it will never expire";
    report({.kind = "stuck-lock",
            .family = family,
            .key = lock.key,
            .db = lock.db,
            .problem = fmt::format("The lock {} in {} has been held for {}, and other clients want it. {}.",
                                   quote(lock.key), quote(family), held, end),
            .advice = lock.is_string
                          ? "If its holder has died or hangs, delete the key. Give such locks a short "
                            "TTL, or take them with LOCK.ACQUIRE and KEEPALIVE."
                          : "LOCK.INFO shows who holds it. If the holder has died or hangs, delete the "
                            "key. A short lease with KEEPALIVE ends when its holder's connection does."});
  }
}

void Doctor::check_stampedes() {
  std::vector<Stampede> stampedes = observer_.rebuilds.stampedes();
  std::ranges::stable_sort(stampedes, std::greater(), &Stampede::clients);
  for (const Stampede& stampede : stampedes) {
    if (!viewer_.may_see_key(stampede.db, stampede.key)) continue;
    const std::string family = visible_family_of(stampede.key);
    report(
        {.kind = "stampede",
         .family = family,
         .key = stampede.key,
         .db = stampede.db,
         .problem = fmt::format("In the last minute, at least {} clients missed {} in {} at the same time, "
                                "and each of them rebuilt it.",
                                stampede.clients, quote(stampede.key), quote(family)),
         .advice = "Read it with CACHE.GET, which lets one client rebuild it while the others wait. With "
                   "REFRESH, it is rebuilt before it expires."});
  }
}

// A write that is too large for the whole server gets OOM too, which is no fault of the stored keys.
bool Doctor::is_short_of_room() const {
  const MemoryLimit& limit = engine_.upkeep().memory_limit();
  const EvictionPolicy policy = *engine_.config.maxmemory_policy;
  if (policy.order != EvictionPolicy::Order::kNone && !policy.volatile_only) return limit.is_full();
  return limit.limit_bytes() != 0 && memory::data_bytes() >= limit.limit_bytes() / 2;
}

void Doctor::check_refused_writes() {
  if (!observer_.has_refused_writes() || !is_short_of_room() || census_.families.empty()) return;
  const Holdings& largest = *std::ranges::max_element(census_.families, {}, &Holdings::bytes);
  if (!viewer_.may_see_family(largest.name)) return;
  report({.kind = "low-memory",
          .family = largest.name,
          .problem = fmt::format("Memory is full, and writes are being refused. {} takes about {} of it.",
                                 quote(largest.name), percent(share(largest.bytes, census_.bytes))),
          .advice = "Raise maxmemory, or delete keys. If the data is a cache, set maxmemory-policy to "
                    "allkeys-adaptive, so that the least useful keys make room."});
}

// Every full cache evicts. That is a fault only if the evicted keys are often wanted again.
void Doctor::check_evictions(const Family& family) {
  constexpr double kShareOfFamily = 0.1;
  constexpr double kShareOfServer = 0.01;
  const uint64_t lost = family.recent.missed(MissCause::kEvicted);
  const double lost_share = share(lost, family.recent.lookups());
  if (lost < kFewestEvents || lost_share < kShareOfFamily ||
      share(lost, recent_of_all_.lookups()) < kShareOfServer)
    return;
  std::string advice = "Raise maxmemory, or store less.";
  if (const std::vector<Curve::Point> curve = observer_.sample.curve(); !curve.empty()) {
    advice += fmt::format(" With {}, the server's hit rate would be about {} instead of {}.",
                          human_bytes(curve[Curve::kDouble].bytes), percent(curve[Curve::kDouble].hit_rate),
                          percent(curve[Curve::kPresent].hit_rate));
  }
  report({.kind = "low-memory",
          .family = std::string(family.name),
          .problem =
              fmt::format("There is too little memory: about {} of the lookups in {} miss because the key "
                          "was evicted.",
                          percent(lost_share), quote(family.name)),
          .advice = advice});
}

// A cold start also misses keys that were never stored, but then stores them. Ended sessions also stay
// absent, but they did exist. And polling for a flag or two comes to too few keys.
void Doctor::check_absent_keys(const Family& family) {
  constexpr uint64_t kFewestKeys = 20;
  constexpr double kShareOfLookups = 0.15;
  const Counts& recent = family.recent;
  const double unfilled =
      share(recent.left_absent, recent.left_absent + recent.refilled) * static_cast<double>(recent.misses());
  const double in_vain = std::min(unfilled, static_cast<double>(recent.missed(MissCause::kNeverStored)));
  const double vain_share = share(in_vain, recent.lookups());
  if (recent.left_absent < kFewestKeys || in_vain < kFewestEvents || vain_share < kShareOfLookups) return;
  report(
      {.kind = "absent-keys",
       .family = std::string(family.name),
       .problem = fmt::format("About {} of the lookups in {} are for keys that never exist, so each probably "
                              "goes on to the database.",
                              percent(vain_share), quote(family.name)),
       .advice = "Cache an empty value for a short time, or ask a Bloom filter first with BF.EXISTS. Check "
                 "too whether a client is making up IDs."});
}

// Keys that are written at a steady rate fall due at that rate, which the application evidently bears. So a
// wave must outweigh its flanks, with the keys that the writes now under way will add to them: the first
// seconds of a cold start are no wave. And counters and locks cost nothing to make again.
void Doctor::check_expiry_wave(const Family& family) {
  constexpr double kWaveMs = 5000;
  constexpr double kFlankMs = 15'000;
  constexpr double kHorizonMs = 24 * 3600 * 1000;
  constexpr double kFewestKeys = 1000;
  constexpr double kFewestSeen = 30;
  constexpr double kShareOfFamily = 0.1;

  const Deadlines& deadlines = family.holdings.deadlines;
  const auto age_ms = static_cast<double>(engine_.now() - census_.taken_at);
  const auto [start_ms, keys] = deadlines.find_peak(kWaveMs, age_ms, age_ms + kHorizonMs);
  if (keys < std::max({kFewestKeys, kFewestSeen * deadlines.weight(), kShareOfFamily * family.holdings.keys}))
    return;
  const double on_flanks =
      deadlines.keys_due_between(start_ms - kFlankMs, start_ms + kWaveMs + kFlankMs) - keys;
  const double still_to_come = writes_per_second(family) * kFlankMs / 1000;
  const Counts totals = observer_.traffic.totals_of(family.id);
  if (on_flanks + still_to_come > keys || totals.uses > totals.stores) return;
  report({.kind = "expiry-wave",
          .family = std::string(family.name),
          .problem =
              fmt::format("In {}, about {:.0f} keys of {} will expire within {}. That is {} of the family.",
                          duration_text(start_ms - age_ms), rounded(keys), quote(family.name),
                          duration_text(kWaveMs), percent(share(keys, family.holdings.keys))),
          .advice = "Spread their TTLs, with the ttl-jitter setting or the JITTER option of CACHE.SET. That "
                    "does not reach the keys that are stored now, so give those new TTLs."});
}

// Queues, counters and locks are read by their writes. A server that is being filled has no reads at all, and
// a primary's reads may go to its replicas.
void Doctor::check_never_read(const Family& family) {
  constexpr double kMostReadsPerStore = 0.002;
  constexpr double kFewestBytes = 64 * 1024;
  constexpr double kShareOfData = 0.01;
  constexpr size_t kSecondsOfGrace = 5;

  const Counts totals = observer_.traffic.totals_of(family.id);
  const uint64_t older_stores = totals.stores - observer_.traffic.recent(family.id, kSecondsOfGrace).stores;
  if (older_stores < kFewestEvents ||
      share(totals.lookups() + totals.uses, totals.stores) > kMostReadsPerStore)
    return;
  if (family.recent.stores == 0 ||
      family.holdings.bytes < std::max(kFewestBytes, kShareOfData * census_.bytes))
    return;
  const Replication& replication = engine_.feature<Replication>();
  if (recent_of_all_.hits < kFewestEvents || replication.link || !replication.replicas.all().empty()) return;
  report({.kind = "never-read",
          .family = std::string(family.name),
          .problem = fmt::format("{} is written but hardly ever read, and takes about {}.",
                                 quote(family.name), human_bytes(static_cast<size_t>(family.holdings.bytes))),
          .advice = "Stop writing it, or give it a short TTL. If it should be read, check that its readers "
                    "spell its keys the same way."});
}

}  // namespace

std::vector<Finding> diagnose(Engine& engine, const FamilyCensus& census, const Viewer& viewer) {
  return Doctor(engine, census, viewer).diagnose();
}

}  // namespace rk::insight
