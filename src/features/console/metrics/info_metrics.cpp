#include "features/console/metrics/info_metrics.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "features/console/metrics/exporter_names.hpp"
#include "redkite/base/check.hpp"
#include "redkite/base/numbers.hpp"

namespace rk::console {
namespace {

constexpr std::string_view kEverySection[] = {"everything"};
constexpr double kUsPerSecond = 1e6;
constexpr double kMsPerSecond = 1e3;

double number_of(const Figure& figure) {
  if (const auto* whole = std::get_if<int64_t>(&figure.value)) return static_cast<double>(*whole);
  if (const auto* count = std::get_if<uint64_t>(&figure.value)) return static_cast<double>(*count);
  return std::get<Decimal>(figure.value).value;
}

std::string text_of(const Figure& figure) {
  if (figure.kind == Figure::Kind::kText) return std::string(std::get<std::string_view>(figure.value));
  return std::string(NumberText(number_of(figure)).view());
}

const Figure& figure_in(std::span<const Figure> row, std::string_view name) {
  const auto found = std::ranges::find(row, name, &Figure::name);
  RK_CHECK(found != row.end());
  return *found;
}

double number_in(std::span<const Figure> row, std::string_view name) {
  return number_of(figure_in(row, name));
}

// In Prometheus's style: "total_compressions" becomes "redkite_compressions_total", and "_ms" "_seconds".
std::string own_name_of(const Figure& figure) {
  std::string_view name = figure.name;
  const bool is_counter = figure.kind == Figure::Kind::kCounter;
  const bool in_ms = name.ends_with("_ms");
  if (is_counter && name.starts_with("total_")) name.remove_prefix(name.find('_') + 1);
  if (in_ms) name = name.substr(0, name.rfind('_'));
  return fmt::format("redkite_{}{}{}", name, in_ms ? "_seconds" : "", is_counter ? "_total" : "");
}

// Divides a time by its unit, where the metric's name promises seconds.
double value_under(std::string_view metric, const Figure& figure) {
  if (metric.find("_seconds") == std::string_view::npos) return number_of(figure);
  if (figure.name.ends_with("_usec")) return number_of(figure) / kUsPerSecond;
  return figure.name.ends_with("_ms") ? number_of(figure) / kMsPerSecond : number_of(figure);
}

void add_figure(Exposition& out, std::string_view metric, const Figure& figure,
                std::string_view labels = {}) {
  const std::string help = fmt::format("The figure {} of INFO.", figure.name);
  (figure.kind == Figure::Kind::kCounter ? out.counter(metric, help) : out.gauge(metric, help))
      .add(value_under(metric, figure), labels);
}

Exposition::Metric& percentiles_in(Exposition& out) {
  return out.summary("redis_latency_percentiles_usec", "The microseconds that a command's calls have taken.");
}

}  // namespace

InfoMetrics::InfoMetrics(Exposition& out) : Info(kEverySection), out_(out) {}

void InfoMetrics::render(const Section& section, const Figure& figure) {
  texts_.emplace(figure.name, text_of(figure));
  if (figure.kind == Figure::Kind::kText) return;
  if (section.is_own()) {
    add_figure(out_, own_name_of(figure), figure);
  } else if (const auto name = exporter_name_of(figure.name)) {
    add_figure(out_, *name, figure);
  }
}

void InfoMetrics::render_row(const Section& section, const Subject& subject,
                             std::span<const Figure> figures) {
  if (section.index == kCommandStats) {
    add_command(subject.name, figures);
  } else if (section.index == kLatencyStats) {
    add_percentiles(subject.name, figures);
  } else if (section.index == kErrorStats) {
    out_.counter("redis_errors_total", "Error replies, by their code.")
        .add(number_in(figures, "count"), labels({{"err", subject.name}}));
  } else if (section.index == kKeyspace) {
    const std::string name = fmt::format("db{}", subject.name);
    texts_.emplace(name, "listed");
    add_database(name, number_in(figures, "keys"), number_in(figures, "expires"));
    out_.gauge("redis_db_avg_ttl_seconds", "An estimate of the mean TTL of a database's keys.")
        .add(number_in(figures, "avg_ttl") / kMsPerSecond, labels({{"db", name}}));
  } else if (subject.label == "replica") {
    add_replica(figures);
  }
}

void InfoMetrics::add_command(std::string_view name, std::span<const Figure> figures) {
  const std::string command = labels({{"cmd", name}});
  const double calls = number_in(figures, "calls");
  const double usec = number_in(figures, "usec");
  out_.counter("redis_commands_total", "Calls of a command.").add(calls, command);
  out_.counter("redis_commands_duration_seconds_total", "The time that a command's calls have taken.")
      .add(usec / kUsPerSecond, command);
  out_.counter("redis_commands_rejected_calls_total", "Calls that were refused before they ran.")
      .add(number_in(figures, "rejected_calls"), command);
  out_.counter("redis_commands_failed_calls_total", "Calls that ran and gave an error.")
      .add(number_in(figures, "failed_calls"), command);
  percentiles_in(out_).add(usec, command, "_sum");
  percentiles_in(out_).add(calls, command, "_count");
}

// redis_exporter puts percentages in `quantile`: INFO's "p99.9" becomes "99.9".
void InfoMetrics::add_percentiles(std::string_view command, std::span<const Figure> figures) {
  for (const Figure& figure : figures)
    percentiles_in(out_).add(number_of(figure),
                             labels({{"cmd", command}, {"quantile", figure.name.substr(1)}}));
}

void InfoMetrics::add_database(std::string_view name, double keys, double timed_keys) {
  const std::string database = labels({{"db", name}});
  out_.gauge("redis_db_keys", "The keys in a database.").add(keys, database);
  out_.gauge("redis_db_keys_expiring", "The keys in a database that have a TTL.").add(timed_keys, database);
}

void InfoMetrics::add_replica(std::span<const Figure> figures) {
  const std::string replica = labels({{"slave_ip", text_of(figure_in(figures, "ip"))},
                                      {"slave_port", text_of(figure_in(figures, "port"))},
                                      {"slave_state", text_of(figure_in(figures, "state"))}});
  out_.gauge("redis_connected_slave_offset_bytes", "How much of the stream a replica has confirmed.")
      .add(number_in(figures, "offset"), replica);
  out_.gauge("redis_connected_slave_lag_seconds", "The time since a replica's last confirmation.")
      .add(number_in(figures, "lag"), replica);
}

void InfoMetrics::add_link_to_primary() {
  const std::string primary =
      labels({{"master_host", text("master_host")}, {"master_port", text("master_port")}});
  out_.gauge("redis_master_link_up", "1 if the link to the primary is up.")
      .add(text("master_link_status") == "up" ? 1 : 0, primary);
  for (const std::string_view figure :
       {"master_last_io_seconds_ago", "master_sync_in_progress", "slave_repl_offset"})
    add_figure(out_, fmt::format("redis_{}", figure), Figure::gauge(figure, number(figure)), primary);
  out_.gauge("redis_slave_info", "Always 1. The labels describe this replica.")
      .add(1, primary + "," + labels({{"read_only", text("slave_read_only")}}));
}

void InfoMetrics::finish(int64_t database_count) {
  out_.gauge("redis_up", "Always 1, since the server answered.").add(1);
  out_.gauge("redis_instance_info", "Always 1. The labels describe the server.")
      .add(1, labels({{"maxmemory_policy", text("maxmemory_policy")},
                      {"os", text("os")},
                      {"process_id", text("process_id")},
                      {"redis_mode", text("redis_mode")},
                      {"redis_version", text("redis_version")},
                      {"redkite_version", text("redkite_version")},
                      {"role", text("role")},
                      {"run_id", text("run_id")},
                      {"tcp_port", text("tcp_port")}}));
  out_.gauge("redis_start_time_seconds", "The Unix time at which the server started.")
      .add(std::floor(number("server_time_usec") / kUsPerSecond) - number("uptime_in_seconds"));
  out_.gauge("redis_config_io_threads", "Always 1, since one thread serves all clients.").add(1);
  for (const std::string_view setting : {"maxclients", "maxmemory"})
    add_figure(out_, fmt::format("redis_config_{}", setting), Figure::gauge(setting, number(setting)));
  for (const std::string_view status :
       {"rdb_last_bgsave_status", "aof_last_bgrewrite_status", "aof_last_write_status"})
    out_.gauge(fmt::format("redis_{}", status), "1 if it succeeded, and 0 if not.")
        .add(text(status) == "ok" ? 1 : 0);
  if (text("role") == "slave") add_link_to_primary();

  // An emptied database must read as 0 and not as missing. But a server may have thousands that are never
  // used.
  constexpr int64_t kMostEmptyDatabases = 16;
  for (int64_t db = 0; db < std::min(database_count, kMostEmptyDatabases); ++db) {
    if (const std::string name = fmt::format("db{}", db); !texts_.contains(name)) add_database(name, 0, 0);
  }
}

std::string_view InfoMetrics::text(std::string_view figure) const {
  const auto found = texts_.find(figure);
  return found == texts_.end() ? std::string_view() : found->second;
}

double InfoMetrics::number(std::string_view figure) const { return to_double(text(figure)).value_or(0); }

}  // namespace rk::console
