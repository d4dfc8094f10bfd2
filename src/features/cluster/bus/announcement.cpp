#include "features/cluster/bus/announcement.hpp"

#include <stdexcept>

namespace rk::cluster {
namespace {

int first_set_port(int64_t preferred, int64_t otherwise) {
  return static_cast<int>(preferred != 0 ? preferred : otherwise);
}

int choose_bus_port(const Config& config) {
  if (*config.cluster_single_node) return 0;
  const int64_t clients_port = *config.tls_cluster ? *config.tls_port : *config.port;
  if (clients_port == 0) {
    throw std::runtime_error(*config.tls_cluster
                                 ? "With `tls-cluster yes`, a cluster node needs a `tls-port`"
                                 : "A cluster node needs a `port`, or `tls-cluster yes` and a `tls-port`");
  }
  const int port = first_set_port(*config.of<ClusterSettings>().bus_port, clients_port + kBusPortOffset);
  if (port > UINT16_MAX) {
    throw std::runtime_error(
        fmt::format("The cluster bus would need port {}, which does not exist. Use a port below 55536, or "
                    "set `cluster-port`",
                    port));
  }
  return port;
}

}  // namespace

Announcement::Announcement(const Config& config, Participant& participant)
    : config_(config),
      settings_(config.of<ClusterSettings>()),
      participant_(participant),
      bus_port_(choose_bus_port(config)) {
  if (const SettingError error = apply())
    throw std::runtime_error("Cannot announce this cluster node: " + *error);
  for (const AnySetting* setting : std::initializer_list<const AnySetting*>{
           &config.port, &config.tls_port, &settings_.announce_ip, &settings_.announce_port,
           &settings_.announce_tls_port, &settings_.announce_bus_port, &settings_.announce_hostname,
           &settings_.announce_human_name, &settings_.no_failover}) {
    setting->on_change([this] { return apply(); });
  }
}

SettingError Announcement::check() const {
  if (settings_.announce_ip->size() > kLongestIp)
    return "Hostnames for cluster-announce-ip must be less than 46 characters";
  if (settings_.announce_hostname->size() > kLongestName) return "Hostnames must be less than 256 characters";
  if (!is_valid_ip(*settings_.announce_ip) || !is_valid_hostname(*settings_.announce_hostname))
    return "Hostnames may only contain alphanumeric characters, hyphens or dots";
  if (!is_valid_human_name(*settings_.announce_human_name))
    return "Announced human node name contained invalid character";
  return std::nullopt;
}

SettingError Announcement::apply() {
  if (SettingError error = check()) return error;
  Topology& topology = participant_.topology;
  Node& myself = topology.myself();
  const bool keeps_learnt_ip = settings_.announce_ip->empty() && !ip_is_announced_;
  ip_is_announced_ = !settings_.announce_ip->empty();
  topology.update(myself.address,
                  {.ip = keeps_learnt_ip ? myself.address.ip : *settings_.announce_ip,
                   .port = first_set_port(*settings_.announce_port, *config_.port),
                   .tls_port = first_set_port(*settings_.announce_tls_port, *config_.tls_port),
                   .bus_port = first_set_port(*settings_.announce_bus_port, bus_port_)});
  topology.update(myself.hostname, *settings_.announce_hostname);
  topology.update(myself.human_name, *settings_.announce_human_name);
  topology.update(myself.never_fails_over, *settings_.no_failover);
  participant_.announce_soon();
  return std::nullopt;
}

}  // namespace rk::cluster
