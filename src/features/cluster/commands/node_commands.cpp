// The subcommands that change who is in the cluster, in which role and with which epoch.

#include <arpa/inet.h>

#include "features/cluster/commands/commands.hpp"

namespace rk::cluster {
namespace {

// In the spelling that other nodes will report for it. Empty if it is no IP address.
std::string normal_ip(std::string_view text) {
  if (!is_valid_ip(text)) return "";
  const int family = text.find(':') == std::string_view::npos ? AF_INET : AF_INET6;
  in6_addr binary{};
  std::array<char, INET6_ADDRSTRLEN> normal{};
  if (inet_pton(family, std::string(text).c_str(), &binary) == 1)
    inet_ntop(family, &binary, normal.data(), normal.size());
  return normal.data();
}

bool is_port(int64_t number) { return number > 0 && number <= UINT16_MAX; }

Status meet(Call& call) {
  static constexpr Error kAlone{"ERR A node with cluster-single-node cannot meet others"};
  if (call.arg_count() > 5) return too_many_arguments(call);
  if (*call.config().cluster_single_node) return kAlone;
  const auto echo = [&](size_t index) { return call.arg(index).substr(0, kLongestEchoedWord); };
  const std::optional<int64_t> port = to_integer(call.arg(3));
  if (!port) return fail("ERR Invalid base port specified: {}", echo(3));
  const std::optional<int64_t> bus_port =
      call.arg_count() == 5 ? to_integer(call.arg(4)) : std::min<int64_t>(*port, UINT16_MAX) + kBusPortOffset;
  if (!bus_port) return fail("ERR Invalid bus port specified: {}", echo(4));
  NodeAddress address{.ip = normal_ip(call.arg(2)), .bus_port = static_cast<int>(*bus_port)};
  if (address.ip.empty() || !is_port(*port) || !is_port(*bus_port))
    return fail("ERR Invalid node address specified: {}:{}", echo(2), *port);

  Participant& participant = participant_of(call);
  address.port_of(participant.host.transport()) = static_cast<int>(*port);
  participant.membership.meet(address);
  return call.reply().ok();
}

Status forget(Call& call) {
  static constexpr Error kMyself{"ERR I tried hard but I can't forget myself..."};
  static constexpr Error kMyPrimary{"ERR Can't forget my master!"};
  Participant& participant = participant_of(call);
  Node* const node = participant.topology.find(call.arg(2));
  // Gossip may have told us to forget it already.
  if (node == nullptr)
    return participant.gossip.is_banned(call.arg(2)) ? call.reply().ok() : unknown_node(call.arg(2));
  if (participant.is_myself(*node)) return kMyself;
  if (node == participant.myself().primary) return kMyPrimary;
  participant.membership.forget(*node);
  return call.reply().ok();
}

Status replicate(Call& call) {
  static constexpr Error kMyself{"ERR Can't replicate myself"};
  static constexpr Error kReplica{"ERR I can only replicate a master, not a replica."};
  static constexpr Error kNotEmpty{"ERR To set a master the node must be empty and without assigned slots."};
  Participant& participant = participant_of(call);
  const Node& myself = participant.myself();
  Node* const primary = RK_TRY(parse_member(call, call.arg(2)));
  if (primary == &myself) return kMyself;
  if (primary->is_replica()) return kReplica;
  if (myself.is_primary() && (myself.slot_count > 0 || call.keyspace().key_count(0) > 0)) return kNotEmpty;
  participant.claims.become_replica_of(*primary);
  return call.reply().ok();
}

Status fail_over(Call& call) {
  static constexpr Error kOnPrimary{"ERR You should send CLUSTER FAILOVER to a replica"};
  static constexpr Error kPrimaryDown{"ERR Master is down or failed, please use CLUSTER FAILOVER FORCE"};
  if (call.arg_count() > 3) return too_many_arguments(call);
  Args args(call.args_from(2));
  const bool force = args.take("FORCE");
  const bool takeover = args.take("TAKEOVER");
  if (args.more()) return err::kSyntax;

  Participant& participant = participant_of(call);
  const Node* const primary = participant.myself().primary;
  if (primary == nullptr) return kOnPrimary;
  if (takeover) {
    participant.claims.replace_primary(participant.claims.take_new_epoch());
  } else if (force) {
    participant.manual_failover.start_with_force();
  } else if (primary->has_failed() || !is_connected(*primary)) {
    return kPrimaryDown;
  } else {
    participant.manual_failover.start();
  }
  return call.reply().ok();
}

Status reset_node(Call& call) {
  static constexpr Error kHasKeys{"ERR CLUSTER RESET can't be called with master nodes containing keys"};
  if (call.arg_count() > 3) return too_many_arguments(call);
  Args args(call.args_from(2));
  const bool hard = args.take("HARD");
  args.take("SOFT");
  if (args.more()) return err::kSyntax;

  Participant& participant = participant_of(call);
  const bool was_replica = participant.myself().is_replica();
  if (!was_replica && call.keyspace().key_count(0) > 0) return kHasKeys;
  participant.reset();
  if (hard) participant.take_new_identity();
  if (was_replica) {
    // First it must stop following, so that the flush counts as a write of its own.
    call.engine().feature<Bus>().settle_after(call);
    call.keyspace().flush(kAllDatabases);
    call.replay_as("FLUSHALL");
  }
  return call.reply().ok();
}

Status set_config_epoch(Call& call) {
  static constexpr Error kNotAlone{
      "ERR The user can assign a config epoch only when the node does not know any other node."};
  static constexpr Error kAlreadySet{"ERR Node config epoch is already non-zero"};
  const int64_t epoch = RK_TRY(parse_integer(call.arg(2)));
  if (epoch < 0) return fail("ERR Invalid config epoch specified: {}", epoch);
  Topology& topology = topology_of(call.engine());
  if (topology.nodes().size() > 1) return kNotAlone;
  if (topology.myself().config_epoch != 0) return kAlreadySet;
  topology.update(topology.myself().config_epoch, epoch);
  topology.raise_current_epoch(epoch);
  return call.reply().ok();
}

Status bump_epoch(Call& call) {
  Participant& participant = participant_of(call);
  const bool bumped = participant.claims.outbid_everyone();
  if (bumped) participant.announce_soon();
  return call.reply().simple(
      fmt::format("{} {}", bumped ? "BUMPED" : "STILL", participant.myself().config_epoch));
}

Status save_config(Call& call) {
  static constexpr Error kNoFile{"ERR A node with cluster-single-node keeps no cluster config file"};
  if (*call.config().cluster_single_node) return kNoFile;
  if (participant_of(call).save()) return call.reply().ok();
  return fail("ERR error saving the cluster node config: {}", call.engine().feature<Bus>().last_save_error());
}

// clang-format off
constexpr Command kCommands[] = {
    {"cluster|meet", changing<meet>, min_words(4), kChangesCluster, {},
     "ip port [cluster-bus-port]", "Joins this node's cluster and another node's."},
    {"cluster|forget", changing<forget>, exactly(3), kChangesCluster, {},
     "node-id", "Removes a node from the cluster."},
    {"cluster|replicate", changing<replicate>, exactly(3), kChangesCluster, {},
     "node-id", "Makes this node a replica of a primary."},
    {"cluster|failover", changing<fail_over>, min_words(2), kChangesCluster, {},
     "[FORCE | TAKEOVER]", "Has this replica take its primary's place."},
    {"cluster|reset", changing<reset_node>, min_words(2), kAdmin | kNoScript | kWhileStale, {},
     "[HARD | SOFT]", "Leaves the cluster, as a primary without slots or keys."},
    {"cluster|set-config-epoch", changing<set_config_epoch>, exactly(3), kChangesCluster, {},
     "config-epoch", "Gives a new node its first config epoch."},
    {"cluster|bumpepoch", changing<bump_epoch>, exactly(2), kChangesCluster, {},
     "", "Makes this node's config epoch the highest, without a vote.", {.tips = tips::kVaries}},
    {"cluster|saveconfig", in_cluster<save_config>, exactly(2), kChangesCluster, {},
     "", "Writes the cluster config file now."},
};
// clang-format on

}  // namespace

void add_node_commands(CommandTable& table) { table.add(Group::kCluster, kCommands); }

}  // namespace rk::cluster
