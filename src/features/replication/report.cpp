#include "features/replication/report.hpp"

#include <algorithm>
#include <array>

#include "features/replication/failover.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/rate.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

constexpr Info::Section kSection = Info::kReplication;

int64_t shown_offset(const Replica& replica) { return std::max<int64_t>(replica.acknowledged_offset(), 0); }

void report_replica(const Replica& replica, size_t index, Info& info) {
  const char* syncing = replica.stage() == Replica::Stage::kAwaitingSnapshot ? "wait_bgsave" : "send_bulk";
  info.add_row(kSection, {"slave", "replica", NumberText(index)},
               {Figure::text("ip", replica.ip()), Figure::gauge("port", replica.greeting.port),
                Figure::text("state", replica.is_online() ? "online" : syncing),
                Figure::gauge("offset", shown_offset(replica)), Figure::gauge("lag", replica.lag_seconds())});
}

void report_download(const PrimaryLink& link, Info& info) {
  const SnapshotDownload* download = link.download();
  const int64_t total = download != nullptr ? download->total_bytes() : 0;
  const int64_t read = download != nullptr ? download->read_bytes() : 0;
  const double percent = total > 0 ? 100.0 * static_cast<double>(read) / static_cast<double>(total) : 0;
  info.add(kSection, "master_sync_total_bytes", total);
  info.add(kSection, "master_sync_read_bytes", read);
  info.add(kSection, "master_sync_left_bytes", std::max<int64_t>(total - read, 0));
  info.add(kSection, "master_sync_perc", percent);
  info.add(kSection, "master_sync_last_io_seconds_ago", link.silent_seconds());
}

void report_link(const PrimaryLink& link, const History& history, const Config& config, Info& info) {
  const bool syncing = link.stage() == PrimaryLink::Stage::kSyncing;
  info.add(kSection, "master_host", link.address().host);
  info.add(kSection, "master_port", link.address().port);
  info.add(kSection, "master_link_status", link.is_up() ? "up" : "down");
  info.add(kSection, "master_last_io_seconds_ago", link.is_up() ? link.silent_seconds() : -1);
  info.add(kSection, "master_sync_in_progress", syncing);
  info.add(kSection, "slave_read_repl_offset", history.offset() + link.unplayed_bytes());
  info.add(kSection, "slave_repl_offset", history.offset());
  if (syncing) report_download(link, info);
  info.add(kSection, "master_current_sync_attempts", link.recent_attempts());
  info.add_counter(kSection, "master_total_sync_attempts", link.total_attempts());
  info.add_counter(kSection, "total_disconnect_time_sec", link.total_down_seconds());
  if (link.is_up()) info.add(kSection, "master_link_up_since_seconds", link.up_seconds());
  if (!link.is_up()) info.add(kSection, "master_link_down_since_seconds", link.down_seconds());
  if (!link.last_failure().empty()) info.add(kSection, "master_link_down_reason", link.last_failure());
  info.add(kSection, "slave_priority", *config.replica_priority);
  info.add(kSection, "slave_read_only", *config.replica_read_only);
  info.add(kSection, "replica_announced", *config.replica_announced);
}

// Redis numbers the bytes of the stream from 1.
void report_history(const History& history, const Config& config, Info& info) {
  info.add(kSection, "master_replid", history.id());
  info.add(kSection, "master_replid2", history.previous_id());
  info.add(kSection, "master_repl_offset", history.offset());
  info.add(kSection, "second_repl_offset", history.previous_end() < 0 ? -1 : history.previous_end() + 1);
  info.add(kSection, "repl_backlog_active", history.is_kept());
  info.add(kSection, "repl_backlog_size", *config.repl_backlog_size);
  info.add(kSection, "repl_backlog_first_byte_offset", history.is_kept() ? history.backlog.begin() + 1 : 0);
  info.add(kSection, "repl_backlog_histlen", history.backlog.size());
}

void report_totals(const Replication& replication, const Config& config, Info& info) {
  const Replicas& replicas = replication.replicas;
  const size_t backlog =
      std::min<size_t>(replication.history.backlog.held_bytes(), *config.repl_backlog_size);
  info.add(Info::kMemory, "mem_replication_backlog", backlog);
  info.add(Info::kMemory, "mem_total_replication_buffers", backlog + replicas.held_bytes());
  info.add_counter(Info::kStats, "total_net_repl_input_bytes", replication.received_bytes);
  info.add_counter(Info::kStats, "total_net_repl_output_bytes", replicas.stats.sent_bytes);
  info.add_counter(Info::kStats, "sync_full", replicas.stats.full_syncs);
  info.add_counter(Info::kStats, "sync_partial_ok", replicas.stats.resumed);
  info.add_counter(Info::kStats, "sync_partial_err", replicas.stats.failed_to_resume);
}

void report(const Replication& replication, const Failover& failover, const Config& config, Info& info) {
  const std::vector<Replica*>& replicas = replication.replicas.all();
  info.add(kSection, "role", replication.link ? "slave" : "master");
  if (replication.link) report_link(*replication.link, replication.history, config, info);
  info.add(kSection, "connected_slaves", replicas.size());
  if (replication.needs_replicas())
    info.add(kSection, "min_slaves_good_slaves", replication.replicas.count_healthy());
  for (size_t i = 0; i < replicas.size(); ++i) report_replica(*replicas[i], i, info);
  info.add(kSection, "master_failover_state", failover.state_name());
  report_history(replication.history, config, info);
  report_totals(replication, config, info);
}

void add_flags(const Session& session, SessionFacts& facts) {
  if (session.kind == ClientClass::kReplica) facts.flags += 'S';
  if (session.replays) facts.flags += 'M';
}

struct Reporter {
  explicit Reporter(Engine& engine)
      : Reporter(engine, engine.feature<Replication>(), engine.feature<Failover>()) {}
  Reporter(Engine& engine, Replication& replication, const Failover& failover)
      : bytes_in(engine, replication.received_bytes),
        bytes_out(engine, replication.replicas.stats.sent_bytes),
        on_info(engine.hooks.info,
                [&](Info& info) {
                  report(replication, failover, engine.config, info);
                  info.add(Info::kStats, "instantaneous_input_repl_kbps", bytes_in.per_second() / 1024);
                  info.add(Info::kStats, "instantaneous_output_repl_kbps", bytes_out.per_second() / 1024);
                }),
        on_describe(engine.hooks.describe_session, add_flags),
        on_reset(engine.hooks.reset_stats, [&replication] {
          replication.replicas.stats = {};
          replication.received_bytes = 0;
        }) {}

  Rate bytes_in;
  Rate bytes_out;
  Subscription<&Hooks::info> on_info;
  Subscription<&Hooks::describe_session> on_describe;
  Subscription<&Hooks::reset_stats> on_reset;
};

}  // namespace

void install_replication_report(Engine& engine) { engine.feature<Reporter>(); }

Status role(Call& call) {
  constexpr std::array<std::string_view, 5> kStageNames = {"connect", "connecting", "handshake", "sync",
                                                           "connected"};
  const Replication& replication = call.engine().feature<Replication>();
  const int64_t offset = replication.history.offset();
  Reply& reply = call.reply();
  if (const auto& link = replication.link) {
    return reply.array_of("slave", link->address().host, link->address().port,
                          kStageNames[static_cast<size_t>(link->stage())], link->is_up() ? offset : -1);
  }
  reply.array(3);
  reply.bulk("master");
  reply.integer(offset);
  reply.array(std::ranges::count_if(replication.replicas.all(), &Replica::is_online));
  for (const Replica* replica : replication.replicas.all()) {
    if (!replica->is_online()) continue;
    reply.array_of(replica->ip(), NumberText(replica->greeting.port).view(),
                   NumberText(shown_offset(*replica)).view());
  }
  return kOk;
}

}  // namespace rk
