// INFO, and its figures about the engine and the process. Features add theirs through Hooks::info.

#include "redkite/engine/info.hpp"

#include <algorithm>
#include <climits>

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "admin/memory_report.hpp"
#include "admin/parts.hpp"
#include "redkite/base/random.hpp"
#include "redkite/base/version.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

std::string two_decimals(double value) { return fmt::format("{:.2f}", value); }

std::string executable_path() {
  char path[PATH_MAX];
  return {path, static_cast<size_t>(std::max<ssize_t>(readlink("/proc/self/exe", path, sizeof path), 0))};
}

void add_clients(Engine& engine, Info& info) {
  size_t clients = 0;
  size_t largest_input = 0;
  size_t largest_output = 0;
  for (const auto& [id, session] : engine.sessions()) {
    if (session->kind != ClientClass::kReplica) ++clients;
    largest_input = std::max(largest_input, session->input.capacity());
    largest_output = std::max(largest_output, session->output.size());
  }
  info.add(Info::kClients, "connected_clients", clients);
  info.add(Info::kClients, "cluster_connections", 0);
  info.add(Info::kClients, "maxclients", *engine.config.maxclients);
  info.add(Info::kClients, "client_recent_max_input_buffer", largest_input);
  info.add(Info::kClients, "client_recent_max_output_buffer", largest_output);
  info.add(Info::kClients, "blocked_clients", engine.waiters().size() + engine.dispatcher.postponed_count());
  info.add(Info::kClients, "total_blocking_keys", engine.waiters().key_count());
}

void add_memory(Engine& engine, Info& info) {
  const MemoryReport report(engine);
  const auto add_size = [&info](std::string_view name, size_t bytes) {
    info.add(Info::kMemory, name, bytes);
    info.add(Info::kMemory, fmt::format("{}_human", name), human_bytes(bytes));
  };
  size_t exempt = report.journal + Buffer::spare_bytes();
  engine.hooks.count_exempt_memory(exempt);
  add_size("used_memory", report.used);
  add_size("used_memory_rss", report.resident);
  add_size("used_memory_peak", report.peak);
  info.add(Info::kMemory, "used_memory_peak_perc", two_decimals(report.peak_percent()) + '%');
  info.add(Info::kMemory, "used_memory_overhead", report.overhead());
  info.add(Info::kMemory, "used_memory_startup", report.startup);
  info.add(Info::kMemory, "used_memory_dataset", report.dataset());
  info.add(Info::kMemory, "used_memory_dataset_perc", two_decimals(report.dataset_percent()) + '%');
  add_size("total_system_memory", sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  add_size("maxmemory", *engine.config.maxmemory);
  info.add(Info::kMemory, "maxmemory_policy", engine.config.maxmemory_policy.print());
  info.add(Info::kMemory, "allocator_frag_bytes", report.slab_slack);
  info.add(Info::kMemory, "mem_fragmentation_ratio", two_decimals(report.fragmentation_ratio()));
  info.add(Info::kMemory, "mem_fragmentation_bytes", report.fragmentation_bytes());
  info.add(Info::kMemory, "mem_not_counted_for_evict", exempt);
  info.add(Info::kMemory, "mem_clients_slaves", report.replicas);
  info.add(Info::kMemory, "mem_clients_normal", report.clients);
  info.add(Info::kMemory, "mem_allocator", "redkite");
  info.add(Info::kMemory, "lazyfree_pending_objects", garbage::pending_objects());
}

void add_cpu(Info& info) {
  const auto seconds = [](timeval time) { return fmt::format("{}.{:06}", time.tv_sec, time.tv_usec); };
  for (const auto& [who, suffix] :
       {std::pair(RUSAGE_SELF, ""), {RUSAGE_CHILDREN, "_children"}, {RUSAGE_THREAD, "_main_thread"}}) {
    rusage usage{};
    getrusage(who, &usage);
    info.add(Info::kCpu, fmt::format("used_cpu_sys{}", suffix), seconds(usage.ru_stime));
    info.add(Info::kCpu, fmt::format("used_cpu_user{}", suffix), seconds(usage.ru_utime));
  }
}

double percentile_us(const CommandStats::Histogram& histogram, double percent) {
  uint64_t total = 0;
  for (const uint64_t count : histogram) total += count;
  const double wanted = std::max(1.0, percent / 100 * static_cast<double>(total));
  size_t bucket = 0;
  for (uint64_t seen = histogram[0]; static_cast<double>(seen) < wanted && bucket + 1 < histogram.size();)
    seen += histogram[++bucket];
  return static_cast<double>(CommandStats::longest_ns_in(bucket)) / 1000;
}

void add_command_stats(const CommandEntry& command, Info& info) {
  const CommandStats& stats = command.stats;
  if (stats.calls == 0 && stats.rejected == 0 && stats.failed == 0) return;
  const double each_us =
      static_cast<double>(stats.total_ns) / 1000 / std::max(1.0, static_cast<double>(stats.calls));
  info.add(Info::kCommandStats, fmt::format("cmdstat_{}", command.name),
           fmt::format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}", stats.calls,
                       stats.total_ns / 1000, each_us, stats.rejected, stats.failed));
}

void add_latency_stats(const CommandEntry& command, const Percentiles& percentiles, Info& info) {
  if (command.stats.histogram == nullptr || percentiles.empty()) return;
  std::string figures;
  for (const double percent : percentiles)
    figures += fmt::format(",p{}={:.3f}", percent, percentile_us(*command.stats.histogram, percent));
  info.add(Info::kLatencyStats, fmt::format("latency_percentiles_usec_{}", command.name), figures.substr(1));
}

// An estimate from a few keys, as in Redis.
int64_t average_ttl_ms(const Table<Entry>& table, UnixMs now) {
  double total_ms = 0;
  size_t count = 0;
  for (int round = 0; round < 4; ++round) {
    std::array<Entry*, 16> sample;
    for (const Entry* entry : std::span(sample.data(), table.sample_evictable(sample, true))) {
      if (!entry->has_deadline() || entry->deadline() <= now) continue;
      total_ms += static_cast<double>(entry->deadline() - now);
      ++count;
    }
  }
  return count == 0 ? 0 : static_cast<int64_t>(total_ms / static_cast<double>(count));
}

void add_keyspace(const Keyspace& keyspace, Info& info) {
  for (int db = 0; db < keyspace.database_count(); ++db) {
    const Table<Entry>& table = keyspace.table(db);
    if (table.size() == 0) continue;
    info.add(Info::kKeyspace, fmt::format("db{}", db),
             fmt::format("keys={},expires={},avg_ttl={}", table.size(), table.timed_count(),
                         average_ttl_ms(table, keyspace.now())));
  }
}

// The figures that need a memory of their own.
class Vitals {
 public:
  explicit Vitals(Engine& engine)
      : engine_(engine),
        on_tick_(engine.hooks.tick, [this] { take_sample(); }),
        on_reset_(engine.hooks.reset_stats, [this] {
          samples_.clear();
          collected_before_reset_ = garbage::collected_objects();
        }) {}

  void add_server(Info& info) const {
    const Config& config = engine_.config;
    const int64_t uptime_seconds = (engine_.now() - engine_.started_at) / 1000;
    utsname system{};
    uname(&system);
    info.add(Info::kServer, "redis_version", kRedisVersion);
    info.add(Info::kServer, "redkite_version", redkite_version());
    info.add(Info::kServer, "redis_mode", "standalone");
    info.add(Info::kServer, "os", fmt::format("{} {} {}", system.sysname, system.release, system.machine));
    info.add(Info::kServer, "arch_bits", 8 * sizeof(void*));
    info.add(Info::kServer, "multiplexing_api", "epoll");
    info.add(Info::kServer, "gcc_version",
             fmt::format("{}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__));
    info.add(Info::kServer, "process_id", getpid());
    info.add(Info::kServer, "run_id", run_id_);
    info.add(Info::kServer, "tcp_port", *config.port != 0 ? *config.port : *config.tls_port);
    info.add(Info::kServer, "server_time_usec", engine_.clock.unix_us());
    info.add(Info::kServer, "uptime_in_seconds", uptime_seconds);
    info.add(Info::kServer, "uptime_in_days", uptime_seconds / 86400);
    info.add(Info::kServer, "hz", *config.hz);
    info.add(Info::kServer, "configured_hz", *config.hz);
    info.add(Info::kServer, "executable", executable_path());
    info.add(Info::kServer, "config_file", config.file);
    info.add(Info::kServer, "io_threads_active", 0);
  }

  void add_stats(Info& info) const {
    const Stats& stats = engine_.stats;
    const Keyspace::Stats& keys = engine_.keyspace.stats;
    info.add(Info::kMemory, "lazyfreed_objects", garbage::collected_objects() - collected_before_reset_);
    info.add(Info::kStats, "total_connections_received", stats.connections);
    info.add(Info::kStats, "total_commands_processed", stats.commands);
    info.add(Info::kStats, "instantaneous_ops_per_sec", static_cast<uint64_t>(per_second(&Sample::commands)));
    info.add(Info::kStats, "total_net_input_bytes", stats.bytes_in);
    info.add(Info::kStats, "total_net_output_bytes", stats.bytes_out);
    info.add(Info::kStats, "instantaneous_input_kbps", two_decimals(per_second(&Sample::bytes_in) / 1024));
    info.add(Info::kStats, "instantaneous_output_kbps", two_decimals(per_second(&Sample::bytes_out) / 1024));
    info.add(Info::kStats, "rejected_connections", stats.rejected_connections);
    info.add(Info::kStats, "expired_subkeys", keys.expired_fields);
    info.add(Info::kStats, "expired_keys", keys.expired_keys);
    info.add(Info::kStats, "evicted_keys", keys.evicted_keys);
    info.add(Info::kStats, "evicted_clients", stats.evicted_clients);
    info.add(Info::kStats, "keyspace_hits", keys.hits);
    info.add(Info::kStats, "keyspace_misses", keys.misses);
    info.add(Info::kStats, "latest_fork_usec", 0);  // Snapshots need no fork.
    info.add(Info::kStats, "total_forks", 0);
    info.add(Info::kStats, "total_error_replies", stats.error_replies);
    info.add(Info::kStats, "total_reads_processed", stats.reads);
    info.add(Info::kStats, "total_writes_processed", stats.writes);
    info.add(Info::kStats, "client_query_buffer_limit_disconnections", stats.input_limit_disconnections);
    info.add(Info::kStats, "client_output_buffer_limit_disconnections", stats.output_limit_disconnections);
    info.add(Info::kStats, "eventloop_cycles", stats.loop_turns);
  }

 private:
  struct Sample {
    int64_t at_ns;
    uint64_t commands;
    uint64_t bytes_in;
    uint64_t bytes_out;
  };

  void take_sample() {
    constexpr size_t kSamplesKept = 16;
    const Stats& stats = engine_.stats;
    if (samples_.size() == kSamplesKept) samples_.erase(samples_.begin());
    samples_.push_back({engine_.clock.steady_ns(), stats.commands, stats.bytes_in, stats.bytes_out});
  }

  double per_second(uint64_t Sample::*counter) const {
    if (samples_.size() < 2) return 0;
    const Sample& first = samples_.front();
    const Sample& last = samples_.back();
    return static_cast<double>(last.*counter - first.*counter) * 1e9 /
           static_cast<double>(last.at_ns - first.at_ns);
  }

  Engine& engine_;
  const std::string run_id_ = secure_random_hex(40);
  std::vector<Sample> samples_;
  uint64_t collected_before_reset_ = garbage::collected_objects();
  Listener<&Hooks::tick> on_tick_;
  Listener<&Hooks::reset_stats> on_reset_;
};

Status info_command(Call& call) {
  Engine& engine = call.engine();
  const Vitals& vitals = engine.feature<Vitals>();
  Info info(call.args_from(1));
  if (info.wants(Info::kServer)) vitals.add_server(info);
  if (info.wants(Info::kClients)) add_clients(engine, info);
  if (info.wants(Info::kMemory)) add_memory(engine, info);
  vitals.add_stats(info);
  if (info.wants(Info::kCpu)) add_cpu(info);
  if (info.wants(Info::kCommandStats)) {
    for (const CommandEntry& command : engine.commands.all()) add_command_stats(command, info);
  }
  if (info.wants(Info::kLatencyStats) && *engine.config.latency_tracking) {
    for (const CommandEntry& command : engine.commands.all())
      add_latency_stats(command, *engine.config.latency_tracking_info_percentiles, info);
  }
  for (const auto& [code, count] : engine.stats.errors_by_code) {
    std::string name = "errorstat_" + code;  // Scripts choose their own codes.
    std::ranges::replace_if(
        name, [](char c) { return c == ':' || c == '#'; }, '_');
    info.add(Info::kErrorStats, name, fmt::format("count={}", count));
  }
  info.add(Info::kCluster, "cluster_enabled", 0);
  if (info.wants(Info::kKeyspace)) add_keyspace(engine.keyspace, info);
  engine.hooks.info(info);
  return call.reply().verbatim(info.text());
}

// clang-format off
constexpr Command kCommands[] = {
    {"info", info_command, min_words(1), kAnyTime, {},
     "[section [section ...]]", "Reports the server's state and counters.",
     {.categories = category::kDangerous, .tips = tips::kShardReport}},
};
// clang-format on

}  // namespace

void install_info(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  engine.feature<Vitals>();
  engine.feature<StartupMemory>();
}

}  // namespace rk
