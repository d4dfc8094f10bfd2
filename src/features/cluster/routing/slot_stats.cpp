// CLUSTER SLOT-STATS.

#include <algorithm>

#include "features/cluster/routing/install.hpp"
#include "features/cluster/routing/slot_meter.hpp"
#include "redkite/base/text.hpp"

namespace rk::cluster {
namespace {

// In the order of the reply.
enum Metric { kKeyCount, kMemoryBytes, kCpuUs, kBytesIn, kBytesOut };
constexpr std::array<std::string_view, 5> kMetricNames = {"key-count", "memory-bytes", "cpu-usec",
                                                          "network-bytes-in", "network-bytes-out"};

struct SlotRow {
  int slot;
  std::array<uint64_t, kMetricNames.size()> values;
};

struct Ranking {
  Metric metric = kKeyCount;
  size_t limit = 16;
  bool is_ascending = false;
};

std::vector<Metric> enabled_metrics(const Config& config) {
  const SlotFigures figures = *config.of<SlotMeterSettings>().figures;
  std::vector<Metric> metrics = {kKeyCount};
  if (figures.memory) metrics.push_back(kMemoryBytes);
  if (figures.cpu) metrics.push_back(kCpuUs);
  if (figures.network) metrics.insert(metrics.end(), {kBytesIn, kBytesOut});
  return metrics;
}

// Nothing counts a slot's bytes as they change, so this scales up those of some of its keys.
uint64_t estimate_memory_bytes(const Keyspace& keyspace, HashSlot slot, size_t most_samples) {
  const size_t key_count = keyspace.key_count_in_slot(slot);
  if (key_count == 0) return 0;
  uint64_t bytes = 0;
  keyspace.for_some_in_slot(slot, most_samples, [&bytes](const Entry& stored) {
    const PlainEntry plain(stored);  // As for MEMORY USAGE, which must not tell how well a value compresses.
    const Entry& entry = *plain;
    bytes += entry.total_size() + entry.box_bytes();
  });
  return bytes * key_count / std::min(key_count, most_samples);
}

// Only for the slots of this node's shard.
std::vector<SlotRow> rows_for(const Call& call, SlotRange range) {
  constexpr size_t kMostSamplesInAll = 32768;
  const Keyspace& keyspace = call.keyspace();
  const SlotSet& served = topology_of(call.engine()).my_primary().slots;
  const SlotMeter& meter = call.engine().feature<SlotMeter>();
  std::vector<SlotRow> rows;
  for (int slot = range.first; slot <= range.last; ++slot) {
    if (!served.contains(slot)) continue;
    const SlotMeter::Use use = meter.use_of(slot);
    rows.push_back(
        {slot, {keyspace.key_count_in_slot(slot), 0, use.cpu_ns / 1000, use.bytes_in, use.bytes_out}});
  }
  if (!call.config().of<SlotMeterSettings>().figures->memory) return rows;
  const size_t filled =
      std::ranges::count_if(rows, [](const SlotRow& row) { return row.values[kKeyCount] > 0; });
  for (SlotRow& row : rows) {
    row.values[kMemoryBytes] =
        estimate_memory_bytes(keyspace, row.slot, kMostSamplesInAll / std::max<size_t>(filled, 1));
  }
  return rows;
}

Status reply_with_rows(Call& call, const std::vector<SlotRow>& rows) {
  const std::vector<Metric> metrics = enabled_metrics(call.config());
  Reply& reply = call.reply();
  reply.array(rows.size());
  for (const SlotRow& row : rows) {
    reply.array(2);
    reply.integer(row.slot);
    reply.map(metrics.size());
    for (const Metric metric : metrics) reply.field(kMetricNames[metric], row.values[metric]);
  }
  return kOk;
}

// metric [LIMIT limit] [ASC | DESC]
Result<Ranking> parse_ranking(Args args, const Config& config) {
  static constexpr Error kUnknownMetric{"ERR Unrecognized sort metric for ORDERBY."};
  static constexpr Error kBadLimit{"ERR Limit has to lie in between 1 and 16384 (maximum number of slots)."};
  static constexpr Error kRepeated{"ERR Multiple filters of the same type are disallowed."};
  const std::vector<Metric> metrics = enabled_metrics(config);
  const auto metric = std::ranges::find_if(
      metrics, [name = args.next()](Metric each) { return equals_ignoring_case(name, kMetricNames[each]); });
  if (metric == metrics.end()) return kUnknownMetric;
  Ranking ranking{.metric = *metric};
  for (int limits = 0, directions = 0; args.more();) {
    if (args.take("LIMIT", 1)) {
      ranking.limit = RK_TRY(parse_integer_between(args.next(), 1, kHashSlotCount, kBadLimit));
      ++limits;
    } else if (args.take("ASC")) {
      ranking.is_ascending = true;
      ++directions;
    } else if (args.take("DESC")) {
      ++directions;
    } else {
      return err::kSyntax;
    }
    if (limits > 1 || directions > 1) return kRepeated;
  }
  return ranking;
}

Status reply_with_ranking(Call& call, const Ranking& ranking) {
  std::vector<SlotRow> rows = rows_for(call, {0, kHashSlotCount - 1});
  std::ranges::stable_sort(
      rows, [&ranking](uint64_t a, uint64_t b) { return ranking.is_ascending ? a < b : a > b; },
      [&ranking](const SlotRow& row) { return row.values[ranking.metric]; });
  rows.resize(std::min(rows.size(), ranking.limit));
  return reply_with_rows(call, rows);
}

Status slot_stats(Call& call) {
  Args args(call.args_from(2));
  if (args.take("ORDERBY")) return reply_with_ranking(call, RK_TRY(parse_ranking(args, call.config())));
  if (!args.take("SLOTSRANGE") || args.remaining() != 2) return too_many_arguments(call);
  const int first = RK_TRY(parse_slot_number(args.next()));
  const int last = RK_TRY(parse_slot_number(args.next()));
  if (first > last) return fail("ERR Start slot number {} is greater than end slot number {}", first, last);
  return reply_with_rows(call, rows_for(call, {first, last}));
}

// clang-format off
constexpr Command kCommands[] = {
    {"cluster|slot-stats", in_cluster<slot_stats>, min_words(4), kAnyTime, {},
     "<SLOTSRANGE start-slot end-slot | ORDERBY metric [LIMIT limit] [ASC | DESC]>",
     "Gives the number of keys in this shard's slots, and how much they are used.",
     {.tips = "nondeterministic_output request_policy:all_shards"}},
};
// clang-format on

}  // namespace

void add_slot_stats_command(CommandTable& table) { table.add(Group::kCluster, kCommands); }

}  // namespace rk::cluster
