// A cluster in one thread: the real protocol and codec, with a seeded network, clocks, disks and replication.
//
// The network behaves as TCP does. Each connection keeps its bytes in order, a partition holds them back
// until it heals, and a machine that has lost power resets old connections once it is back.
#pragma once

#include <deque>
#include <functional>
#include <random>
#include <set>

#include "features/cluster/protocol/participant.hpp"

namespace rk::cluster {

class Simulation;

// One direction of a connection.
struct Pipe {
  struct End {
    int machine;
    uint64_t run;
    LinkId link;
  };

  End from;
  End to;
  std::deque<std::pair<Ms, std::string>>
      segments;  // With the time at which each may arrive. An empty one ends it.
  size_t bytes = 0;
  bool is_pumping = false;
};

class Machine final : public Host, public Network {
 public:
  Machine(Simulation& simulation, int index);

  void start();
  // A process that is killed has its connections closed for it.
  void kill();
  void lose_power();
  // As SIGSTOP does.
  void freeze(Ms duration);

  bool is_running() const { return process_ != nullptr; }
  Participant& node() const { return process_->participant; }
  Topology& view() const { return process_->topology; }
  Node& myself() const { return view().myself(); }
  Node& view_of(const Machine& other) const { return *view().find(other.id); }
  NodeAddress address() const;
  // Acts on the node as a command does.
  void run(const std::function<void(Participant&)>& action);

  Ms now() const override;
  UnixMs unix_now() const override { return 1'800'000'000'000 + clock_error_ + now(); }
  uint64_t random_below(uint64_t bound) override;
  NodeId new_id() override;
  Transport transport() const override { return Transport::kPlain; }
  bool save(std::string_view nodes_file) override;
  void deliver(MessageType type, const Publication& publication) override;
  ReplicationState replication() const override;
  void follow(const Node* primary) override;
  void set_writes_paused(bool paused) override { writes_paused = paused; }

  void dial(LinkId link, const NodeAddress& address) override;
  void send(LinkId link, std::string_view bytes) override;
  void close(LinkId link) override;
  size_t unsent_bytes(LinkId link) const override;

  const int index;
  NodeId id;
  std::string ip;
  Settings all_settings;
  ClusterSettings settings{&all_settings};
  std::string disk;
  bool disk_is_full = false;
  bool writes_paused = false;
  bool replication_lags = false;
  bool is_loading = false;
  int64_t offset = 0;  // A primary that takes writes gets one at each tick.
  std::vector<std::string> publications;
  std::vector<int> lost_slots;

 private:
  friend Simulation;
  struct Process {
    explicit Process(Machine& machine);
    Topology topology;
    Participant participant;
    Signal<void(const SlotSet&)>::Subscription on_slots_lost;
    std::map<LinkId, std::shared_ptr<Pipe>> pipes;  // Outgoing. Null while dialling.
    NodeId followed;
    std::optional<Ms> replicated_at;
    uint64_t checked_version = 0;
  };

  void tick(uint64_t run);
  void replicate();
  void connect(uint64_t run, LinkId link, const std::string& ip);
  void arrive(const Pipe& pipe, const std::string& segment);
  void after_event();

  Simulation& simulation_;
  std::unique_ptr<Process> process_;
  uint64_t run_ = 0;  // Counts the starts.
  bool has_power_ = true;
  Ms frozen_until_ = 0;
  Ms clock_error_ = 0;
};

class Simulation {
 public:
  explicit Simulation(uint64_t seed, Ms node_timeout = 2000);

  Machine& add_machine();
  Machine& operator[](int index) { return machines_[index]; }
  int size() const { return static_cast<int>(machines_.size()); }
  // As `redis-cli --cluster create` does. Replica i follows primary i modulo `primaries`.
  void form(int primaries, int replicas);

  void cut(int one, int other) { cuts_.insert(std::minmax(one, other)); }
  // Cuts these off from all the others.
  void isolate(const std::set<int>& group);
  void heal() { cuts_.clear(); }

  Ms now() const { return now_; }
  uint64_t random_below(uint64_t bound) { return random_() % bound; }
  void run_for(Ms duration);
  // Returns false if the condition does not hold in time.
  bool run_until(const std::function<bool()>& condition, Ms longest = 120'000);
  bool settle() {
    return run_until([this] { return disagreement().empty(); }, 120'000 + 20 * node_timeout);
  }

  // Empty if the running nodes all know each other, agree on everything, and serve every slot.
  std::string disagreement();
  // Empty unless some node has ever seen a slot with another owner than some node saw in the same epoch.
  const std::string& violation() const { return violation_; }

  const Ms node_timeout;
  Ms longest_delay = 5;

 private:
  friend Machine;

  void after(Ms delay, std::function<void()> action) { events_.emplace(now_ + delay, std::move(action)); }
  Ms delay() { return 1 + static_cast<Ms>(random_below(longest_delay)); }
  bool can_reach(int from, int to) const;
  void push(const std::shared_ptr<Pipe>& pipe, std::string_view segment);
  void pump(const std::shared_ptr<Pipe>& pipe);
  void record_claims(const Topology& view);
  std::string disagreement_of(Machine& machine);

  std::mt19937_64 random_;
  Ms now_ = 0;
  std::multimap<Ms, std::function<void()>> events_;
  std::deque<Machine> machines_;
  std::set<std::pair<int, int>> cuts_;
  std::map<Epoch, std::vector<std::pair<NodeId, SlotSet>>> claims_;
  std::string violation_;
};

}  // namespace rk::cluster
