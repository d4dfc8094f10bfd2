// What this node says of itself, kept in step with the settings.
#pragma once

#include "features/cluster/protocol/participant.hpp"
#include "redkite/config/config.hpp"

namespace rk::cluster {

class Announcement {
 public:
  // Throws if the settings cannot be announced.
  Announcement(const Config& config, Participant& participant);

  // The one on which we listen. A later change of `port` does not move it.
  int bus_port() const { return bus_port_; }
  // Copies the settings into this node's part of the topology.
  SettingError apply();

 private:
  SettingError check() const;

  const Config& config_;
  const ClusterSettings& settings_;
  Participant& participant_;
  int bus_port_ = 0;
  bool ip_is_announced_ = false;
};

}  // namespace rk::cluster
