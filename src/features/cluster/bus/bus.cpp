#include "features/cluster/bus/bus.hpp"

#include "features/cluster/cluster.hpp"
#include "features/cluster/wire/codec.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/random.hpp"
#include "redkite/engine/info.hpp"

namespace rk::cluster {

Bus::Bus(Engine& engine)
    : engine_(engine),
      replication_(engine.feature<Replication>()),
      durability_(engine.feature<Durability>()),
      broker_(engine.feature<Broker>()),
      sockets_(engine, participant_, [this] { settle_soon(); }),
      participant_({topology_of(engine), *this, engine.config.of<ClusterSettings>()}, sockets_),
      announcement_(engine.config, participant_),
      ticker_(engine.scheduler, [this] { tick(); }),
      end_of_turn_(engine.scheduler, [this] { settle_and_flush(); }),
      on_start_(engine.hooks.start, [this] { start(); }),
      on_loaded_(engine.feature<Durability>().started, [this] { claim_slots_of_loaded_keys(); }),
      // No timer fires during a long script. Unless we still answer pings, we are taken for dead.
      on_long_command_(engine.hooks.serve_meanwhile, [this] { participant_.flush(); }),
      on_publish_(broker_.published, std::bind_front(&Bus::forward, this)),
      on_info_(engine.hooks.info, [this](Info& info) {
        info.add(Info::kClients, "cluster_connections", participant_.links.all().size());
      }) {
  if (*engine.config.replicaof)
    throw std::runtime_error(
        "A cluster node cannot have the setting `replicaof`. Use CLUSTER REPLICATE instead");
  Topology& topology = participant_.topology;
  topology.set_shard(topology.myself(), new_id());
  if (*engine.config.cluster_single_node) {
    for (int slot = 0; slot < kHashSlotCount; ++slot) topology.assign(slot, &topology.myself());
    participant_.settle();
  } else {
    sockets_.listen(announcement_.bus_port());
  }
}

void Bus::start() {
  if (!*engine_.config.cluster_single_node) {
    file_.emplace(engine_.feature<Disk>(), *participant_.settings.config_file);
    file_->load(transport(), participant_.topology);
    announcement_.apply();
    participant_.resume();
    if (!participant_.save()) throw std::runtime_error(last_save_error_);
  }
  log::notice("This is cluster node {}", participant_.myself().id);
  tick();
}

// So a standalone server's files can seed a cluster: `redis-cli --cluster fix` hands out the other slots.
void Bus::claim_slots_of_loaded_keys() {
  Topology& topology = participant_.topology;
  if (!topology.myself().is_primary()) return;
  for (int slot = 0; slot < kHashSlotCount; ++slot) {
    const bool is_free = topology.owner(slot) == nullptr && topology.importing_from(slot) == nullptr;
    if (is_free && engine_.keyspace.key_count_in_slot(slot) > 0) topology.assign(slot, &topology.myself());
  }
  settle_and_flush();
}

void Bus::tick() {
  ticker_.start(Participant::kTickMs);
  participant_.tick();
  settle_and_flush();
}

void Bus::settle_and_flush() {
  participant_.settle();
  participant_.flush();
}

void Bus::settle_soon() {
  if (!end_of_turn_.running()) end_of_turn_.start();
}

void Bus::settle_after(const Call& call) {
  using enum Replication::HandOver;
  hand_over_ = call.origin() == Origin::kClient ? kNow : kAfterTransaction;
  participant_.settle();
  hand_over_ = kNow;
  settle_soon();
}

void Bus::forward(Topic topic, std::string_view channel, std::string_view message) {
  if (participant_.links.all().empty()) return;
  if (channel.size() + message.size() > kLongestPublication)
    return log::warning("A message of {} bytes is too long to reach the other cluster nodes", message.size());
  participant_.publish(topic == Topic::kShardChannel ? MessageType::kPublishToShard : MessageType::kPublish,
                       {channel, message});
  settle_soon();
}

void Bus::deliver(MessageType type, const Publication& publication) {
  if (type == MessageType::kPublishToShard) {
    broker_.publish_to_shard(publication.channel, publication.text);
  } else {
    broker_.publish(publication.channel, publication.text);
  }
}

uint64_t Bus::random_below(uint64_t bound) { return rk::random_below(bound); }

NodeId Bus::new_id() { return secure_random_hex(kIdLength); }

Transport Bus::transport() const { return *engine_.config.tls_cluster ? Transport::kTls : Transport::kPlain; }

bool Bus::save(std::string_view nodes_file) {
  try {
    if (file_) file_->save(nodes_file);
  } catch (const std::runtime_error& error) {
    if (last_save_error_.empty())
      log::warning("This node takes no part in elections until it can save: {}", error.what());
    last_save_error_ = error.what();
    return false;
  }
  if (!last_save_error_.empty()) log::notice("The cluster's state can be saved again");
  last_save_error_.clear();
  return true;
}

ReplicationState Bus::replication() const {
  const std::optional<PrimaryLink>& link = replication_.link;
  ReplicationState state{.link_is_up = link && link->is_up(), .is_loading = durability_.loading};
  // Offset zero keeps a replica out of CLUSTER SLOTS.
  if (!state.is_loading) state.offset = replication_.history.offset();
  // An idle primary is silent between its pings.
  if (const std::optional<Ms> heard_at = stream_heard_at())
    state.data_age = now() - *heard_at - *engine_.config.repl_ping_replica_period * 1000;
  return state;
}

std::optional<Ms> Bus::stream_heard_at() const {
  const std::optional<PrimaryLink>& link = replication_.link;
  if (!link) return std::nullopt;
  if (const std::optional<int64_t> seconds = link->stale_seconds()) return now() - *seconds * 1000;
  // A full sync that has dropped the old data has dropped its history too.
  if (earlier_stream_.history_id == replication_.history.id()) return earlier_stream_.heard_at;
  return std::nullopt;
}

void Bus::follow(const Node* primary) {
  const std::optional<PrimaryLink>& link = replication_.link;
  if (primary == nullptr) {
    if (link) replication_.follow(std::nullopt, hand_over_);
    return;
  }
  const NodeAddress& at = primary->address;
  const PrimaryAddress address{at.ip, *engine_.config.tls_replication ? at.tls_port : at.port};
  const bool is_same_shard = followed_shard_ == primary->shard_id;
  followed_shard_ = primary->shard_id;
  if (link && (link->address() == address || primary->lost_address)) return;
  earlier_stream_ = {replication_.history.id(), is_same_shard ? stream_heard_at() : std::nullopt};
  if (!link) before_stepping_down();
  replication_.follow(address, hand_over_);
}

void Bus::set_writes_paused(bool paused) {
  if (!paused) return pause_.reset();
  if (pause_) return;
  before_pause();
  pause_.emplace(engine_);
}

}  // namespace rk::cluster
