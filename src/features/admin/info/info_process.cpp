// INFO's sections on the process: server, memory and CPU.

#include <filesystem>

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "features/admin/info/info_sections.hpp"
#include "features/admin/info/memory_report.hpp"
#include "redkite/base/random.hpp"
#include "redkite/base/version.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/upkeep.hpp"

namespace rk {
namespace {

// What stays the same for as long as the server runs.
struct Identity {
  explicit Identity(Engine& /*engine*/) {
    utsname names{};
    uname(&names);
    system = fmt::format("{} {} {}", names.sysname, names.release, names.machine);
    std::error_code no_proc;
    executable = std::filesystem::read_symlink("/proc/self/exe", no_proc);
  }

  std::string system;
  std::string executable;
  std::string compiler = fmt::format("{}.{}.{}", __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
  std::string run_id = secure_random_hex(40);
  pid_t pid = getpid();
  size_t system_memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
};

void add_server(Engine& engine, Info& info) {
  const Identity& identity = engine.feature<Identity>();
  const Config& config = engine.config;
  const int64_t uptime_seconds = (engine.now() - engine.started_at) / 1000;
  info.add(Info::kServer, "redis_version", kRedisVersion);
  // The zeros are what Redis shows when it does not know its commit.
  info.add(Info::kServer, "redis_git_sha1", "00000000");
  info.add(Info::kServer, "redis_git_dirty", 0);
  info.add(Info::kServer, "redkite_version", redkite_version());
  info.add(Info::kServer, "redis_mode", config.in_cluster() ? "cluster" : "standalone");
  info.add(Info::kServer, "os", identity.system);
  info.add(Info::kServer, "arch_bits", 8 * sizeof(void*));
  info.add(Info::kServer, "monotonic_clock", "POSIX clock_gettime");
  info.add(Info::kServer, "multiplexing_api", "epoll");
  info.add(Info::kServer, "gcc_version", identity.compiler);
  info.add(Info::kServer, "process_id", identity.pid);
  info.add(Info::kServer, "run_id", identity.run_id);
  info.add(Info::kServer, "tcp_port", *config.port != 0 ? *config.port : *config.tls_port);
  info.add(Info::kServer, "server_time_usec", engine.clock.unix_us());
  info.add(Info::kServer, "uptime_in_seconds", uptime_seconds);
  info.add(Info::kServer, "uptime_in_days", uptime_seconds / 86400);
  info.add(Info::kServer, "hz", *config.hz);
  info.add(Info::kServer, "configured_hz", *config.hz);
  info.add(Info::kServer, "executable", identity.executable);
  info.add(Info::kServer, "config_file", config.file);
  info.add(Info::kServer, "io_threads_active", 0);
}

Decimal percent(double value) { return {.value = value, .suffix = "%"}; }

// From the blocks in use, to the pages that hold them, to all that the allocators have of the kernel, to the
// whole process with its code.
void add_allocator(const MemoryReport& report, Info& info) {
  const auto add_step = [&info](std::string_view ratio_name, std::string_view bytes_name, size_t outer,
                                size_t inner) {
    info.add(Info::kMemory, ratio_name,
             static_cast<double>(outer) / static_cast<double>(std::max<size_t>(inner, 1)));
    info.add(Info::kMemory, bytes_name, static_cast<ptrdiff_t>(outer - inner));
  };
  const size_t active = report.used + report.slab_slack;
  info.add(Info::kMemory, "allocator_allocated", report.used);
  info.add(Info::kMemory, "allocator_active", active);
  info.add(Info::kMemory, "allocator_resident", report.resident_anonymous);
  add_step("allocator_frag_ratio", "allocator_frag_bytes", active, report.used);
  add_step("allocator_rss_ratio", "allocator_rss_bytes", report.resident_anonymous, active);
  add_step("rss_overhead_ratio", "rss_overhead_bytes", report.resident, report.resident_anonymous);
}

void add_memory(Engine& engine, Info& info) {
  const MemoryReport report(engine);
  const auto add_size = [&info](std::string_view name, size_t bytes) {
    info.add(Info::kMemory, name, bytes);
    info.add(Info::kMemory, std::string(name) + "_human", human_bytes(bytes));
  };
  add_size("used_memory", report.used);
  add_size("used_memory_rss", report.resident);
  add_size("used_memory_peak", report.peak);
  info.add(Info::kMemory, "used_memory_peak_time", engine.stats.peak_memory_at / 1000);
  info.add(Info::kMemory, "used_memory_peak_perc", percent(report.peak_percent()));
  info.add(Info::kMemory, "used_memory_overhead", report.overhead());
  info.add(Info::kMemory, "used_memory_startup", report.startup);
  info.add(Info::kMemory, "used_memory_dataset", report.dataset());
  info.add(Info::kMemory, "used_memory_dataset_perc", percent(report.dataset_percent()));
  add_size("total_system_memory", engine.feature<Identity>().system_memory_bytes);
  add_size("maxmemory", *engine.config.maxmemory);
  info.add(Info::kMemory, "maxmemory_policy", engine.config.maxmemory_policy.print());
  add_allocator(report, info);
  info.add(Info::kMemory, "mem_fragmentation_ratio", report.fragmentation_ratio());
  info.add(Info::kMemory, "mem_fragmentation_bytes", report.fragmentation_bytes());
  info.add(Info::kMemory, "mem_not_counted_for_evict", report.transient);
  info.add(Info::kMemory, "mem_clients_slaves", report.replicas);
  info.add(Info::kMemory, "mem_clients_normal", report.clients);
  info.add(Info::kMemory, "mem_allocator", "redkite");
  info.add(Info::kMemory, "active_defrag_running", engine.upkeep().is_compacting());
  info.add(Info::kMemory, "lazyfree_pending_objects", garbage::pending_objects());
}

void add_cpu(Info& info) {
  const auto seconds = [](timeval time) {
    return Decimal{.value = static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6,
                   .places = 6};
  };
  for (const auto& [who, suffix] :
       {std::pair(RUSAGE_SELF, ""), {RUSAGE_CHILDREN, "_children"}, {RUSAGE_THREAD, "_main_thread"}}) {
    rusage usage{};
    getrusage(who, &usage);
    info.add_counter(Info::kCpu, fmt::format("used_cpu_sys{}", suffix), seconds(usage.ru_stime));
    info.add_counter(Info::kCpu, fmt::format("used_cpu_user{}", suffix), seconds(usage.ru_utime));
  }
}

}  // namespace

void add_process_sections(Engine& engine, Info& info) {
  if (info.wants(Info::kServer)) add_server(engine, info);
  if (info.wants(Info::kMemory)) add_memory(engine, info);
  if (info.wants(Info::kCpu)) add_cpu(info);
}

}  // namespace rk
