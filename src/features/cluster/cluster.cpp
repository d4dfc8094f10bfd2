#include "features/cluster/cluster.hpp"

#include "redkite/base/random.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk::cluster {
namespace {

struct EngineTopology : Topology {
  explicit EngineTopology(Engine& /*engine*/) : Topology(secure_random_hex(kIdLength)) {}
};

bool uses_tls(const Session& client, const Config& config) {
  if (client.peer.local_address.empty()) return *config.tls_cluster;
  return *config.tls_port != 0 && client.peer.local_address.ends_with(fmt::format(":{}", *config.tls_port));
}

}  // namespace

Topology& topology_of(Engine& engine) { return engine.feature<EngineTopology>(); }

Result<int> parse_slot_number(std::string_view text) {
  static constexpr Error kBadSlot{"ERR Invalid or out of range slot"};
  return static_cast<int>(RK_TRY(parse_integer_between(text, 0, kHashSlotCount - 1, kBadSlot)));
}

std::string_view endpoint_of(const Node& node, const Config& config) {
  switch (*config.of<ClusterSettings>().preferred_endpoint) {
    case EndpointType::kIp:
      return node.address.ip;
    case EndpointType::kHostname:
      return node.hostname.empty() ? std::string_view("?") : node.hostname;
    case EndpointType::kUnknown:
      break;
  }
  return "";
}

int port_for(const Session& client, const Node& node, const Config& config) {
  return uses_tls(client, config) ? node.address.tls_port : node.address.port;
}

}  // namespace rk::cluster
