// Runs the protocol inside a server: `engine.feature<Bus>()`, only if Config::in_cluster. It gives the
// protocol the engine's clock, nodes.conf, replication and pub/sub, and has it settle at the end of each turn
// with an event.
#pragma once

#include "features/cluster/bus/announcement.hpp"
#include "features/cluster/bus/nodes_file.hpp"
#include "features/cluster/bus/sockets.hpp"
#include "features/persistence/durability.hpp"
#include "features/pubsub/broker.hpp"
#include "features/replication/replication.hpp"
#include "features/replication/write_pause.hpp"

namespace rk::cluster {

class Bus final : private Host {
 public:
  explicit Bus(Engine& engine);

  Participant& participant() { return participant_; }
  // For a command that has changed the topology. That is saved before the reply leaves.
  void settle_after(const Call& call);
  // For whoever has queued a message, which then leaves at the end of this turn.
  void settle_soon();
  const std::string& last_save_error() const { return last_save_error_; }

  // This primary is about to hold writes for a manual failover, or to start following another.
  Signal<void()> before_pause;
  Signal<void()> before_stepping_down;

 private:
  // If a new primary fails before we reach it, this lets us stand for election with its predecessor's data.
  struct EarlierStream {
    std::string history_id;
    std::optional<Ms> heard_at;
  };

  Ms now() const override { return engine_.clock.steady_ns() / 1'000'000; }
  UnixMs unix_now() const override { return engine_.clock.unix_us() / 1000; }
  uint64_t random_below(uint64_t bound) override;
  NodeId new_id() override;
  Transport transport() const override;
  bool save(std::string_view nodes_file) override;
  void deliver(MessageType type, const Publication& publication) override;
  ReplicationState replication() const override;
  void follow(const Node* primary) override;
  void set_writes_paused(bool paused) override;

  // When our shard's data last reached us, if it ever has.
  std::optional<Ms> stream_heard_at() const;
  void start();
  void claim_slots_of_loaded_keys();
  void tick();
  void settle_and_flush();
  void forward(Topic topic, std::string_view channel, std::string_view message);

  Engine& engine_;
  Replication& replication_;
  const Durability& durability_;
  Broker& broker_;
  Sockets sockets_;
  Participant participant_;
  Announcement announcement_;
  std::optional<NodesFile> file_;  // From the start on, unless this is a single node.
  std::string last_save_error_;
  std::string followed_shard_;
  EarlierStream earlier_stream_;
  std::optional<WritePause> pause_;
  Replication::HandOver hand_over_ = Replication::HandOver::kNow;
  Timer ticker_;
  Timer end_of_turn_;
  Subscription<&Hooks::start> on_start_;
  Subscription<&Durability::started> on_loaded_;
  Subscription<&Hooks::serve_meanwhile> on_long_command_;
  Subscription<&Broker::published> on_publish_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk::cluster
