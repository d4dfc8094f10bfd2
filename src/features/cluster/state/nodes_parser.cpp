#include <algorithm>
#include <charconv>
#include <set>
#include <stdexcept>

#include <fmt/format.h>

#include "features/cluster/state/nodes_text.hpp"
#include "redkite/base/text.hpp"

namespace rk::cluster {
namespace {

using Columns = std::vector<std::string_view>;
enum Column : uint8_t { kId, kAddress, kFlags, kPrimary, kPing, kPong, kEpoch, kLinkState, kFirstSlot };

[[noreturn]] void reject(std::string_view what, std::string_view text) {
  constexpr size_t kLongestEcho = 60;
  throw std::runtime_error(fmt::format("{} is not {}", quote(text.substr(0, kLongestEcho)), what));
}

uint64_t number_up_to(uint64_t most, std::string_view what, std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > most) reject(what, text);
  return number;
}

int port_from(std::string_view text) { return static_cast<int>(number_up_to(UINT16_MAX, "a port", text)); }
int slot_from(std::string_view text) {
  return static_cast<int>(number_up_to(kHashSlotCount - 1, "a slot", text));
}
Epoch epoch_from(std::string_view text) { return number_up_to(UINT64_MAX, "an epoch", text); }

NodeId id_from(std::string_view text) {
  if (!is_valid_id(text)) reject("an ID", text);
  return NodeId(text);
}

// Takes the text before the first separator, and the separator. Without one it takes all.
std::string_view take_until(std::string_view separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + separator.size()));
  return taken;
}

bool is_about_myself(const Columns& columns) {
  return columns.size() >= kFirstSlot && std::ranges::count(split_at(columns[kFlags], ","), "myself") > 0;
}

class NodesParser {
 public:
  NodesParser(Topology& topology, Transport transport) : topology_(topology), transport_(transport) {}

  void read_line(const Columns& columns) {
    if (equals_ignoring_case(columns[0], "vars")) return read_variables(columns);
    if (columns.size() < kFirstSlot) throw std::runtime_error("it is too short");
    Node& node = node_named(columns[kId]);
    if (is_about_myself(columns) && &node != &topology_.myself())
      throw std::runtime_error("a second node is marked `myself`");
    if (!described_.insert(&node).second) throw std::runtime_error("the node has a line already");
    read_address(columns[kAddress], node);
    Node* const primary = columns[kPrimary] == "-" ? nullptr : &node_named(columns[kPrimary]);
    if (primary == &node) throw std::runtime_error("the node is its own primary");
    for (const std::string_view flag : split_at(columns[kFlags], ",")) read_flag(flag, node, primary);
    // A replica's line shows its primary's epoch.
    if (!node.is_replica()) node.config_epoch = epoch_from(columns[kEpoch]);
    for (size_t i = kFirstSlot; i < columns.size(); ++i) read_slots(columns[i], node);
  }

  void finish() {
    const Node& myself = topology_.myself();
    if (!myself.is_primary() && myself.primary == nullptr)
      throw std::runtime_error("the node marked `myself` is a replica of nobody");
    for (auto& [id, node] : topology_.nodes()) {
      topology_.raise_current_epoch(node.config_epoch);
      if (node.primary != nullptr) node.shard_id = node.primary->shard_id;
    }
  }

 private:
  // A line may name a node whose own line comes later.
  Node& node_named(std::string_view id) {
    Node* const known = topology_.find(id);
    return known != nullptr ? *known : topology_.add(id_from(id));
  }

  void read_variables(const Columns& columns) {
    if (columns.size() % 2 == 0) throw std::runtime_error("a variable has no value");
    for (size_t i = 1; i < columns.size(); i += 2) {
      if (equals_ignoring_case(columns[i], "currentEpoch"))
        topology_.current_epoch = epoch_from(columns[i + 1]);
      if (equals_ignoring_case(columns[i], "lastVoteEpoch"))
        topology_.last_vote_epoch = epoch_from(columns[i + 1]);
    }
  }

  void read_address(std::string_view text, Node& node) const {
    const std::string_view endpoint = take_until(",", text);
    const size_t colon = endpoint.rfind(':');
    if (colon == std::string_view::npos || !is_valid_ip(endpoint.substr(0, colon)))
      reject("an address", endpoint);
    node.address.ip = endpoint.substr(0, colon);
    std::string_view ports = endpoint.substr(colon + 1);
    const int port = port_from(take_until("@", ports));
    node.address.bus_port = port_from(ports);
    node.hostname = take_until(",", text);
    if (!is_valid_hostname(node.hostname)) reject("a host name", node.hostname);

    // The first port is the one that no field names, whatever `tls-cluster` is by now.
    Transport first = transport_;
    for (std::string_view value : split_at(text, ",")) {
      const std::string_view name = take_until("=", value);
      if (name == "shard-id") node.shard_id = id_from(value);
      if (name == "nodename" && is_valid_human_name(value)) node.human_name = value;
      if (name == "tls-port") {
        node.address.tls_port = port_from(value);
        first = Transport::kPlain;
      } else if (name == "tcp-port") {
        node.address.port = port_from(value);
        first = Transport::kTls;
      }
    }
    node.address.port_of(first) = port;
  }

  void read_flag(std::string_view flag, Node& node, Node* primary) {
    if (flag == "master") {
      topology_.make_primary(node);
    } else if (flag == "slave") {
      topology_.make_replica(node, primary);
    } else if (flag == "fail") {
      if (&node != &topology_.myself()) node.health = Health::kFailed;
    } else if (flag == "noaddr") {
      node.lost_address = true;
    } else if (flag == "nofailover") {
      node.never_fails_over = true;
    } else if (flag != "myself" && flag != "fail?" && flag != "handshake" && flag != "noflags") {
      reject("a flag", flag);
    }
  }

  // "7", "7-9", "[7->-TARGET]" or "[7-<-SOURCE]".
  void read_slots(std::string_view text, Node& node) {
    if (text.starts_with('[') && text.ends_with(']')) return read_open_slot(text.substr(1, text.size() - 2));
    const bool is_range = text.find('-') != std::string_view::npos;
    const int first = slot_from(take_until("-", text));
    const int last = is_range ? slot_from(text) : first;
    for (int slot = first; slot <= last; ++slot) topology_.assign(slot, &node);
  }

  void read_open_slot(std::string_view text) {
    const int slot = slot_from(take_until("-", text));
    const std::string_view arrow = take_until("-", text);
    if (arrow == ">") return topology_.set_migrating(slot, &node_named(text));
    if (arrow == "<") return topology_.set_importing(slot, &node_named(text));
    reject("a direction", arrow);
  }

  Topology& topology_;
  Transport transport_;
  std::set<const Node*> described_;
};

}  // namespace

void parse_nodes_file(std::string_view text, Transport transport, Topology& topology) {
  text = without_byte_order_mark(text);
  std::vector<Columns> lines;
  while (!text.empty()) lines.push_back(split_at(take_until("\n", text), " \t\r"));

  const auto mine = std::ranges::find_if(lines, is_about_myself);
  if (mine == lines.end()) throw std::runtime_error("no node is marked `myself`");
  topology.rename(topology.myself(), id_from((*mine)[kId]));
  topology.set_shard(topology.myself(), topology.myself().id);  // For a file from before shards had IDs.

  NodesParser parser(topology, transport);
  for (size_t i = 0; i < lines.size(); ++i) {
    try {
      if (!lines[i].empty()) parser.read_line(lines[i]);
    } catch (const std::runtime_error& fault) {
      throw std::runtime_error(fmt::format("line {}: {}", i + 1, fault.what()));
    }
  }
  parser.finish();
}

}  // namespace rk::cluster
