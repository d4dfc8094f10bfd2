// INFO, and its section on clients.

#include <algorithm>

#include "features/admin/info/info_sections.hpp"
#include "features/admin/info/info_text.hpp"
#include "features/admin/info/memory_report.hpp"
#include "features/admin/parts.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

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
  if (!engine.config.in_cluster()) info.add(Info::kClients, "cluster_connections", 0);
  info.add(Info::kClients, "maxclients", *engine.config.maxclients);
  info.add(Info::kClients, "client_recent_max_input_buffer", largest_input);
  info.add(Info::kClients, "client_recent_max_output_buffer", largest_output);
  info.add(Info::kClients, "blocked_clients", engine.waiters().size() + engine.dispatcher.postponed_count());
  info.add(Info::kClients, "total_blocking_keys", engine.waiters().key_count());
  info.add(Info::kClients, "total_blocking_keys_on_nokey", engine.waiters().untyped_key_count());
  info.add(Info::kClients, "clients_in_timeout_table", engine.waiters().timed_count());
}

void add_modules(const CommandTable& commands, Info& info) {
  for (const Module* module : commands.modules()) {
    info.add(Info::kModules, "module",
             fmt::format("name={},ver={},api=1,filters=0,usedby=[],using=[],options=[handle-io-errors]",
                         module->name, module->version));
  }
}

// Monitoring templates read these with no fallback. Each measures something that redkite does without: forks,
// I/O threads, a second table while rehashing, and so on.
void add_true_zeros(Info& info) {
  for (const std::string_view name : {"mem_replica_full_sync_buffer", "mem_overhead_db_hashtable_rehashing"})
    info.add(Info::kMemory, name, 0);
  for (const std::string_view name : {"module_fork_in_progress", "module_fork_last_cow_size"})
    info.add(Info::kPersistence, name, 0);
  for (const std::string_view name : {"latest_fork_usec", "slave_expires_tracked_keys"})
    info.add(Info::kStats, name, 0);
  for (const std::string_view name :
       {"total_forks", "io_threaded_reads_processed", "io_threaded_writes_processed",
        "io_threaded_total_prefetch_batches", "io_threaded_total_prefetch_entries"})
    info.add_counter(Info::kStats, name, 0);
}

Status info_command(Call& call) {
  if (const auto* renderer = call.session().state.find<OwnInfoRenderer>()) {
    gather_info(call.engine(), *renderer->info);
    return call.reply().ok();
  }
  InfoText info(call.args_from(1));
  gather_info(call.engine(), info);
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

void gather_info(Engine& engine, Info& info) {
  add_process_sections(engine, info);
  add_counter_sections(engine, info);
  if (info.wants(Info::kClients)) add_clients(engine, info);
  info.add(Info::kCluster, "cluster_enabled", engine.config.in_cluster() ? 1 : 0);
  add_key_sections(engine, info);
  add_modules(engine.commands, info);
  add_true_zeros(info);
  engine.hooks.info(info);
}

void install_info(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  install_counters(engine);
  install_upkeep_times(engine);
  engine.feature<StartupMemory>();
}

}  // namespace rk
