// INFO's counters: in all, by command and by error.

#include <algorithm>
#include <numeric>

#include "features/admin/diagnostics/slow_totals.hpp"
#include "features/admin/info/info_sections.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/rate.hpp"

namespace rk {
namespace {

// The totals, and their rates over the last few ticks.
class Counters {
 public:
  explicit Counters(Engine& engine)
      : engine_(engine), on_reset_(engine.hooks.reset_stats, [this] {
          collected_before_reset_ = garbage::collected_objects();
        }) {}

  void add_stats(Info& info) const {
    const Stats& stats = engine_.stats;
    const Keyspace::Stats& keys = engine_.keyspace.stats;
    info.add_counter(Info::kMemory, "lazyfreed_objects",
                     garbage::collected_objects() - collected_before_reset_);
    info.add_counter(Info::kStats, "total_connections_received", stats.connections);
    info.add_counter(Info::kStats, "total_commands_processed", stats.commands);
    info.add(Info::kStats, "instantaneous_ops_per_sec", static_cast<uint64_t>(commands_.per_second()));
    info.add_counter(Info::kStats, "total_net_input_bytes", stats.bytes_in);
    info.add_counter(Info::kStats, "total_net_output_bytes", stats.bytes_out);
    info.add(Info::kStats, "instantaneous_input_kbps", bytes_in_.per_second() / 1024);
    info.add(Info::kStats, "instantaneous_output_kbps", bytes_out_.per_second() / 1024);
    info.add_counter(Info::kStats, "rejected_connections", stats.rejected_connections);
    info.add_counter(Info::kStats, "evicted_clients", stats.evicted_clients);
    info.add_counter(Info::kStats, "keyspace_hits", keys.hits);
    info.add_counter(Info::kStats, "keyspace_misses", keys.misses);
    info.add_counter(Info::kStats, "total_error_replies", stats.error_replies);
    info.add_counter(Info::kStats, "unexpected_error_replies", stats.replay_errors);
    info.add_counter(Info::kStats, "total_reads_processed", stats.reads);
    info.add_counter(Info::kStats, "total_writes_processed", stats.writes);
    info.add_counter(Info::kStats, "client_query_buffer_limit_disconnections",
                     stats.input_limit_disconnections);
    info.add_counter(Info::kStats, "client_output_buffer_limit_disconnections",
                     stats.output_limit_disconnections);
    info.add_counter(Info::kStats, "eventloop_cycles", stats.loop_turns);
    info.add(Info::kStats, "instantaneous_eventloop_cycles_per_sec",
             static_cast<uint64_t>(turns_.per_second()));
    info.add_row(Info::kThreads, {"io_thread_", "thread", "0"},
                 {Figure::gauge("clients", engine_.sessions().size()), Figure::counter("reads", stats.reads),
                  Figure::counter("writes", stats.writes)});
  }

 private:
  Engine& engine_;
  Rate commands_{engine_, engine_.stats.commands};
  Rate bytes_in_{engine_, engine_.stats.bytes_in};
  Rate bytes_out_{engine_, engine_.stats.bytes_out};
  Rate turns_{engine_, engine_.stats.loop_turns};
  uint64_t collected_before_reset_ = garbage::collected_objects();
  Subscription<&Hooks::reset_stats> on_reset_;
};

double percentile_us(const CommandStats::Histogram& histogram, double percent) {
  const uint64_t total = std::accumulate(histogram.begin(), histogram.end(), uint64_t{0});
  const double wanted = std::max(1.0, percent / 100 * static_cast<double>(total));
  size_t bucket = 0;
  for (uint64_t seen = histogram[0]; static_cast<double>(seen) < wanted && bucket + 1 < histogram.size();)
    seen += histogram[++bucket];
  return static_cast<double>(CommandStats::longest_ns_in(bucket)) / 1000;
}

void add_command_stats(const CommandEntry& command, const SlowTotals& slow, Info& info) {
  const CommandStats& stats = command.stats;
  if (stats.calls == 0 && stats.rejected == 0 && stats.failed == 0) return;
  const double each_us =
      static_cast<double>(stats.total_ns) / 1000 / std::max(1.0, static_cast<double>(stats.calls));
  std::vector<Figure> figures = {
      Figure::counter("calls", stats.calls), Figure::counter("usec", stats.total_ns / 1000),
      Figure::gauge("usec_per_call", each_us), Figure::counter("rejected_calls", stats.rejected),
      Figure::counter("failed_calls", stats.failed)};
  if (const auto found = slow.by_command.find(&command); found != slow.by_command.end()) {
    figures.push_back(Figure::counter("slowlog_count", found->second.count));
    figures.push_back(Figure::counter("slowlog_time_ms_sum", found->second.sum_ms));
    figures.push_back(Figure::gauge("slowlog_time_ms_max", found->second.longest_ms));
  }
  info.add_row(Info::kCommandStats, {"cmdstat_", "cmd", command.name}, figures);
}

void add_latency_stats(CommandTable& commands, const Percentiles& percentiles, Info& info) {
  if (percentiles.empty()) return;
  std::vector<std::string> names;
  for (const double percent : percentiles) names.push_back(fmt::format("p{}", percent));
  std::vector<Figure> figures(names.size());
  for (const CommandEntry& command : commands.all()) {
    if (command.stats.histogram == nullptr) continue;
    for (size_t i = 0; i < names.size(); ++i) {
      figures[i] = Figure::gauge(
          names[i], Decimal{.value = percentile_us(*command.stats.histogram, percentiles[i]), .places = 3});
    }
    info.add_row(Info::kLatencyStats, {"latency_percentiles_usec_", "cmd", command.name}, figures);
  }
}

void add_error_stats(const Stats& stats, Info& info) {
  for (const auto& [code, count] : stats.errors_by_code)
    info.add_row(Info::kErrorStats, {"errorstat_", "err", code}, {Figure::counter("count", count)});
}

}  // namespace

void install_counters(Engine& engine) { engine.feature<Counters>(); }

void add_counter_sections(Engine& engine, Info& info) {
  engine.feature<Counters>().add_stats(info);
  if (info.wants(Info::kCommandStats)) {
    const SlowTotals& slow = engine.feature<SlowTotals>();
    for (const CommandEntry& command : engine.commands.all()) add_command_stats(command, slow, info);
  }
  if (info.wants(Info::kLatencyStats) && *engine.config.latency_tracking) {
    add_latency_stats(engine.commands, *engine.config.latency_tracking_info_percentiles, info);
  }
  if (info.wants(Info::kErrorStats)) add_error_stats(engine.stats, info);
}

}  // namespace rk
