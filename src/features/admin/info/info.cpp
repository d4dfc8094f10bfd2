// INFO, and its sections on clients and keys.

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
  info.add(Info::kClients, "cluster_connections", 0);
  info.add(Info::kClients, "maxclients", *engine.config.maxclients);
  info.add(Info::kClients, "client_recent_max_input_buffer", largest_input);
  info.add(Info::kClients, "client_recent_max_output_buffer", largest_output);
  info.add(Info::kClients, "blocked_clients", engine.waiters().size() + engine.dispatcher.postponed_count());
  info.add(Info::kClients, "total_blocking_keys", engine.waiters().key_count());
}

// An estimate from a few keys, as in Redis.
int64_t average_ttl_ms(const Keyspace& keyspace, int db) {
  const UnixMs now = keyspace.now();
  double total_ms = 0;
  size_t count = 0;
  for (int round = 0; round < 4; ++round) {
    std::array<Entry*, 16> sample;
    for (const Entry* entry : keyspace.sample_timed(db, sample)) {
      if (!entry->has_deadline() || entry->deadline() <= now) continue;
      total_ms += static_cast<double>(entry->deadline() - now);
      ++count;
    }
  }
  return count == 0 ? 0 : static_cast<int64_t>(total_ms / static_cast<double>(count));
}

void add_keyspace(const Keyspace& keyspace, Info& info) {
  for (int db = 0; db < keyspace.database_count(); ++db) {
    if (keyspace.key_count(db) == 0) continue;
    info.add_row(Info::kKeyspace, {"db", "db", NumberText(db)},
                 {Figure::gauge("keys", keyspace.key_count(db)),
                  Figure::gauge("expires", keyspace.timed_key_count(db)),
                  Figure::gauge("avg_ttl", average_ttl_ms(keyspace, db))});
  }
}

Status info_command(Call& call) {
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
  info.add(Info::kCluster, "cluster_enabled", 0);
  if (info.wants(Info::kKeyspace)) add_keyspace(engine.keyspace, info);
  engine.hooks.info(info);
}

void install_info(Engine& engine) {
  engine.commands.add(Group::kServer, kCommands);
  install_counters(engine);
  engine.feature<StartupMemory>();
}

}  // namespace rk
