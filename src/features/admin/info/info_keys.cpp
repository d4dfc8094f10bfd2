// INFO's figures on the keys: how many there are, their sizes, and their expiry, eviction and compaction.

#include <algorithm>

#include "features/admin/info/info_sections.hpp"
#include "redkite/base/numbers.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {
namespace {

// How long some state has lasted, to the nearest tick.
struct StateTime {
  void observe(bool holds, int64_t elapsed_ms) {
    current_ms = holds ? current_ms + elapsed_ms : 0;
    if (holds) total_ms += elapsed_ms;
  }

  int64_t current_ms = 0;
  int64_t total_ms = 0;
};

struct UpkeepTimes {
  explicit UpkeepTimes(Engine& engine)
      : observed_at_ms(engine.now()),
        on_tick(engine.hooks.tick, [this, &engine] { observe(engine); }),
        on_reset(engine.hooks.reset_stats, [this] { over_limit = compacting = {}; }) {}

  void observe(Engine& engine) {
    const int64_t elapsed_ms = std::max<int64_t>(engine.now() - observed_at_ms, 0);
    observed_at_ms = engine.now();
    over_limit.observe(engine.upkeep().memory_limit().may_be_exceeded(), elapsed_ms);
    compacting.observe(engine.upkeep().is_compacting(), elapsed_ms);
  }

  StateTime over_limit;
  StateTime compacting;
  UnixMs observed_at_ms;
  Subscription<&Hooks::tick> on_tick;
  Subscription<&Hooks::reset_stats> on_reset;
};

// Estimates from a few of the keys that have a deadline, as in Redis.
struct DeadlineSample {
  DeadlineSample(const Keyspace& keyspace, int db) {
    for (int round = 0; round < 4 && keyspace.timed_key_count(db) > 0; ++round) {
      std::array<Entry*, 16> sample;
      for (const Entry* entry : keyspace.sample_timed(db, sample)) {
        if (!entry->has_deadline()) continue;
        ++(entry->deadline() < keyspace.now() ? due : live);
        total_ttl_ms += static_cast<double>(std::max<int64_t>(entry->deadline() - keyspace.now(), 0));
      }
    }
  }

  int64_t average_ttl_ms() const { return static_cast<int64_t>(total_ttl_ms / std::max(live, 1)); }
  double due_share() const { return static_cast<double>(due) / std::max(due + live, 1); }

  int due = 0;
  int live = 0;
  double total_ttl_ms = 0;
};

// The share of the keys with deadlines that are due and still stored.
double due_percent(const Keyspace& keyspace) {
  if (keyspace.next_deadline() >= keyspace.now()) return 0;
  double due = 0;
  double timed = 0;
  for (int db = 0; db < keyspace.database_count(); ++db) {
    const auto count = static_cast<double>(keyspace.timed_key_count(db));
    due += count * DeadlineSample(keyspace, db).due_share();
    timed += count;
  }
  return 100 * due / std::max(timed, 1.0);
}

void add_upkeep(Engine& engine, Info& info) {
  const auto count = [&info](std::string_view name, uint64_t value) {
    info.add_counter(Info::kStats, name, value);
  };
  const Keyspace::Stats& keys = engine.keyspace.stats;
  const UpkeepTimes& times = engine.feature<UpkeepTimes>();
  count("expired_subkeys", keys.expired_fields);
  count("expired_subkeys_active", engine.stats.swept_fields);
  count("expired_keys", keys.expired_keys);
  count("expired_keys_active", engine.stats.swept_keys);
  info.add(Info::kStats, "expired_stale_perc", due_percent(engine.keyspace));
  count("expired_time_cap_reached_count", engine.stats.sweeps_cut_short);
  count("expire_cycle_cpu_milliseconds", engine.stats.sweep_ns / 1'000'000);
  count("evicted_keys", keys.evicted_keys);
  count("total_eviction_exceeded_time", times.over_limit.total_ms);
  info.add(Info::kStats, "current_eviction_exceeded_time", times.over_limit.current_ms);
  count("active_defrag_hits", keys.moved_blocks);
  count("active_defrag_misses", keys.unmoved_blocks);
  count("active_defrag_key_hits", keys.moved_keys);
  count("active_defrag_key_misses", keys.unmoved_keys);
  count("total_active_defrag_time", times.compacting.total_ms);
  info.add(Info::kStats, "current_active_defrag_time", times.compacting.current_ms);
}

void add_key_counts(const Keyspace& keyspace, int db, Info& info) {
  info.add_row(
      Info::kKeyspace, {"db", "db", NumberText(db)},
      {Figure::gauge("keys", keyspace.key_count(db)), Figure::gauge("expires", keyspace.timed_key_count(db)),
       Figure::gauge("avg_ttl", DeadlineSample(keyspace, db).average_ttl_ms()),
       Figure::gauge("subexpiry", keyspace.key_sizes(db).count(KeySizes::Row::kTimedHashes))});
}

// "db0_distrib_strings_sizes:0=1,2=7,1K=3". Each class is named by the smallest size in it.
void add_key_sizes(const KeySizes& sizes, int db, Info& info) {
  using Row = KeySizes::Row;
  static constexpr std::pair<Row, std::string_view> kRows[] = {{Row::kStrings, "strings_sizes"},
                                                               {Row::kLists, "lists_items"},
                                                               {Row::kSets, "sets_items"},
                                                               {Row::kSortedSets, "zsets_items"},
                                                               {Row::kHashes, "hashes_items"}};
  static constexpr std::array<std::string_view, KeySizes::kClassCount> kClassNames = {
      "0",    "1",    "2",    "4",   "8",    "16",   "32",   "64",  "128", "256", "512",  "1K",  "2K",  "4K",
      "8K",   "16K",  "32K",  "64K", "128K", "256K", "512K", "1M",  "2M",  "4M",  "8M",   "16M", "32M", "64M",
      "128M", "256M", "512M", "1G",  "2G",   "4G",   "8G",   "16G", "32G", "64G", "128G", "256G"};
  std::array<Figure, KeySizes::kClassCount> figures;
  for (const auto& [row, name] : kRows) {
    size_t used = 0;
    for (size_t size_class = 0; size_class < KeySizes::kClassCount; ++size_class) {
      const size_t keys = sizes.count(row, size_class) +
                          (row == Row::kHashes ? sizes.count(Row::kTimedHashes, size_class) : 0);
      if (keys > 0) figures[used++] = Figure::gauge(kClassNames[size_class], keys);
    }
    if (used == 0) continue;
    info.add_row(Info::kKeysizes, {"db", "distribution", fmt::format("{}_distrib_{}", db, name)},
                 std::span(figures).first(used));
  }
}

}  // namespace

void install_upkeep_times(Engine& engine) { engine.feature<UpkeepTimes>(); }

void add_key_sections(Engine& engine, Info& info) {
  const Keyspace& keyspace = engine.keyspace;
  if (info.wants(Info::kStats)) add_upkeep(engine, info);
  for (int db = 0; db < keyspace.database_count(); ++db) {
    if (keyspace.key_count(db) == 0) continue;
    if (info.wants(Info::kKeyspace)) add_key_counts(keyspace, db, info);
    if (info.wants(Info::kKeysizes)) add_key_sizes(keyspace.key_sizes(db), db, info);
  }
}

}  // namespace rk
