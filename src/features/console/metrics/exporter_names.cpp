#include "features/console/metrics/exporter_names.hpp"

#include <unordered_map>

#include <fmt/format.h>

#include "redkite/base/text.hpp"

namespace rk::console {
namespace {

constexpr std::string_view kUnchanged =
    "uptime_in_seconds process_id io_threads_active connected_clients blocked_clients tracking_clients "
    "pubsub_clients watching_clients total_watched_keys total_blocking_keys cluster_connections "
    "cluster_enabled allocator_frag_bytes mem_fragmentation_ratio mem_fragmentation_bytes "
    "mem_clients_slaves mem_clients_normal number_of_cached_scripts number_of_functions "
    "number_of_libraries lazyfree_pending_objects lazyfreed_objects async_loading "
    "rdb_changes_since_last_save rdb_bgsave_in_progress aof_enabled aof_rewrite_in_progress "
    "aof_rewrite_scheduled aof_buffer_length aof_pending_bio_fsync aof_delayed_fsync pubsub_channels "
    "pubsub_patterns pubsubshard_channels tracking_total_keys tracking_total_items "
    "tracking_total_prefixes total_error_replies total_reads_processed total_writes_processed "
    "connected_slaves master_repl_offset second_repl_offset repl_backlog_first_byte_offset slave_priority "
    "clients_in_timeout_table allocator_frag_ratio allocator_rss_ratio allocator_rss_bytes "
    "active_defrag_running module_fork_in_progress module_fork_last_cow_size aof_pending_rewrite "
    "unexpected_error_replies slave_expires_tracked_keys io_threaded_reads_processed "
    "io_threaded_writes_processed ";

constexpr std::string_view kEndingInTotal =
    "rejected_connections expired_keys expired_subkeys evicted_keys evicted_clients evicted_scripts "
    "keyspace_hits keyspace_misses eventloop_cycles rdb_saves client_query_buffer_limit_disconnections "
    "client_output_buffer_limit_disconnections acl_access_denied_auth acl_access_denied_cmd "
    "acl_access_denied_key acl_access_denied_channel migrate_cached_sockets ";

constexpr std::pair<std::string_view, std::string_view> kRenamed[] = {
    {"maxclients", "max_clients"},
    {"client_recent_max_input_buffer", "client_recent_max_input_buffer_bytes"},
    {"client_recent_max_output_buffer", "client_recent_max_output_buffer_bytes"},
    {"used_memory", "memory_used_bytes"},
    {"used_memory_rss", "memory_used_rss_bytes"},
    {"used_memory_peak", "memory_used_peak_bytes"},
    {"used_memory_overhead", "memory_used_overhead_bytes"},
    {"used_memory_startup", "memory_used_startup_bytes"},
    {"used_memory_dataset", "memory_used_dataset_bytes"},
    {"used_memory_lua", "memory_used_lua_bytes"},
    {"used_memory_scripts", "memory_used_scripts_bytes"},
    {"used_memory_scripts_eval", "memory_used_scripts_eval_bytes"},
    {"used_memory_functions", "memory_used_functions_bytes"},
    {"used_memory_vm_eval", "memory_used_vm_eval_bytes"},
    {"used_memory_vm_functions", "memory_used_vm_functions_bytes"},
    {"maxmemory", "memory_max_bytes"},
    {"allocator_allocated", "allocator_allocated_bytes"},
    {"allocator_active", "allocator_active_bytes"},
    {"allocator_resident", "allocator_resident_bytes"},
    {"active_defrag_hits", "defrag_hits"},
    {"active_defrag_misses", "defrag_misses"},
    {"active_defrag_key_hits", "defrag_key_hits"},
    {"active_defrag_key_misses", "defrag_key_misses"},
    {"expired_stale_perc", "expired_stale_percentage"},
    {"expired_time_cap_reached_count", "expired_time_cap_reached_total"},
    {"total_system_memory", "total_system_memory_bytes"},
    {"mem_not_counted_for_evict", "mem_not_counted_for_eviction_bytes"},
    {"mem_replication_backlog", "mem_replication_backlog_bytes"},
    {"mem_total_replication_buffers", "mem_total_replication_buffers_bytes"},
    {"loading", "loading_dump_file"},
    {"rdb_last_save_time", "rdb_last_save_timestamp_seconds"},
    {"rdb_last_bgsave_time_sec", "rdb_last_bgsave_duration_sec"},
    {"rdb_current_bgsave_time_sec", "rdb_current_bgsave_duration_sec"},
    {"rdb_last_load_keys_expired", "rdb_last_load_expired_keys"},
    {"rdb_last_load_keys_loaded", "rdb_last_load_loaded_keys"},
    {"aof_last_rewrite_time_sec", "aof_last_rewrite_duration_sec"},
    {"aof_current_rewrite_time_sec", "aof_current_rewrite_duration_sec"},
    {"rdb_last_cow_size", "rdb_last_cow_size_bytes"},
    {"aof_last_cow_size", "aof_last_cow_size_bytes"},
    {"aof_current_size", "aof_current_size_bytes"},
    {"aof_base_size", "aof_base_size_bytes"},
    {"total_connections_received", "connections_received_total"},
    {"total_commands_processed", "commands_processed_total"},
    {"total_net_input_bytes", "net_input_bytes_total"},
    {"total_net_output_bytes", "net_output_bytes_total"},
    {"total_net_repl_input_bytes", "net_repl_input_bytes_total"},
    {"total_net_repl_output_bytes", "net_repl_output_bytes_total"},
    {"latest_fork_usec", "latest_fork_seconds"},
    {"sync_full", "replica_resyncs_full"},
    {"sync_partial_ok", "replica_partial_resync_accepted"},
    {"sync_partial_err", "replica_partial_resync_denied"},
    {"repl_backlog_active", "repl_backlog_is_active"},
    {"repl_backlog_size", "replication_backlog_bytes"},
    {"repl_backlog_histlen", "repl_backlog_history_bytes"},
    {"used_cpu_sys", "cpu_sys_seconds_total"},
    {"used_cpu_user", "cpu_user_seconds_total"},
    {"used_cpu_sys_children", "cpu_sys_children_seconds_total"},
    {"used_cpu_user_children", "cpu_user_children_seconds_total"},
    {"used_cpu_sys_main_thread", "cpu_sys_main_thread_seconds_total"},
    {"used_cpu_user_main_thread", "cpu_user_main_thread_seconds_total"},
};

std::unordered_map<std::string_view, std::string> all_exporter_names() {
  std::unordered_map<std::string_view, std::string> names;
  for (const std::string_view figure : split_at(kUnchanged, " "))
    names[figure] = fmt::format("redis_{}", figure);
  for (const std::string_view figure : split_at(kEndingInTotal, " "))
    names[figure] = fmt::format("redis_{}_total", figure);
  for (const auto& [figure, metric] : kRenamed) names[figure] = fmt::format("redis_{}", metric);
  return names;
}

}  // namespace

std::optional<std::string_view> exporter_name_of(std::string_view figure) {
  static const auto kNames = all_exporter_names();
  const auto found = kNames.find(figure);
  if (found == kNames.end()) return std::nullopt;
  return found->second;
}

}  // namespace rk::console
