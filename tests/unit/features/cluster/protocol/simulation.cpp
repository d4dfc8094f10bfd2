#include "simulation.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "features/cluster/state/nodes_text.hpp"
#include "redkite/base/log.hpp"

namespace rk::cluster {
namespace {

constexpr Ms kRetransmitMs = 200;

std::string without_suspicions(std::string text) {
  constexpr std::string_view kFlag = ",fail?";
  while (text.find(kFlag) != std::string::npos) text.erase(text.find(kFlag), kFlag.size());
  return text;
}

}  // namespace

Machine::Process::Process(Machine& machine)
    : topology(machine.new_id()),
      participant({topology, machine, machine.settings}, machine),
      on_slots_lost(topology.signals.slots_lost, [&machine](const SlotSet& slots) {
        for (const int slot : slots.list()) machine.lost_slots.push_back(slot);
      }) {}

Machine::Machine(Simulation& simulation, int index)
    : index(index), ip(fmt::format("10.0.0.{}", index)), simulation_(simulation) {
  settings.node_timeout_ms.set(simulation.node_timeout);
  clock_error_ = static_cast<Ms>(random_below(200));
}

NodeAddress Machine::address() const { return {.ip = ip, .port = 6379, .bus_port = 16379}; }

void Machine::start() {
  process_ = std::make_unique<Process>(*this);
  has_power_ = true;
  frozen_until_ = 0;
  if (disk.empty()) {
    myself().address = {.port = address().port, .bus_port = address().bus_port};
  } else {
    parse_nodes_file(disk, transport(), view());
  }
  id = myself().id;
  myself().never_fails_over = *settings.no_failover;
  node().resume();
  tick(++run_);
}

void Machine::kill() {
  while (!process_->pipes.empty()) close(process_->pipes.begin()->first);
  process_.reset();
}

void Machine::lose_power() {
  for (const auto& [link, pipe] : process_->pipes) {
    if (pipe != nullptr) pipe->segments.clear();
  }
  has_power_ = false;
  process_.reset();
}

void Machine::freeze(Ms duration) { frozen_until_ = now() + duration; }

void Machine::run(const std::function<void(Participant&)>& action) {
  action(node());
  id = myself().id;
  after_event();
}

void Machine::after_event() {
  node().settle();
  node().flush();
  if (process_->checked_version == view().version()) return;
  process_->checked_version = view().version();
  simulation_.record_claims(view());
}

void Machine::tick(uint64_t run) {
  if (!is_running() || run != run_) return;
  simulation_.after(Participant::kTickMs + static_cast<Ms>(random_below(3)), [this, run] { tick(run); });
  if (now() < frozen_until_) return;
  replicate();
  node().tick();
  after_event();
}

void Machine::replicate() {
  if (myself().is_voter() && view().is_up && !writes_paused) ++offset;
  if (process_->followed.empty()) return;
  const auto primary = std::ranges::find(simulation_.machines_, process_->followed, &Machine::id);
  if (primary == simulation_.machines_.end() || !primary->is_running() ||
      !simulation_.can_reach(index, primary->index))
    return;
  process_->replicated_at = now();
  if (!replication_lags) offset = primary->offset;
}

Ms Machine::now() const { return simulation_.now(); }

uint64_t Machine::random_below(uint64_t bound) { return simulation_.random_below(bound); }

NodeId Machine::new_id() { return fmt::format("{:016x}{:024}", simulation_.random_(), index); }

bool Machine::save(std::string_view nodes_file) {
  if (!disk_is_full) disk = nodes_file;
  return !disk_is_full;
}

void Machine::deliver(MessageType /*type*/, const Publication& publication) {
  publications.push_back(fmt::format("{} {}", publication.channel, publication.text));
}

ReplicationState Machine::replication() const {
  ReplicationState state{.offset = offset, .is_loading = is_loading};
  if (process_->replicated_at) state.data_age = now() - *process_->replicated_at;
  state.link_is_up = state.data_age && *state.data_age <= 2 * Participant::kTickMs;
  return state;
}

void Machine::follow(const Node* primary) {
  if (process_->followed == (primary != nullptr ? primary->id : std::string_view())) return;
  process_->followed = primary != nullptr ? primary->id : "";
  process_->replicated_at.reset();
}

void Machine::dial(LinkId link, const NodeAddress& address) {
  process_->pipes[link] = nullptr;
  simulation_.after(simulation_.delay(),
                    [this, run = run_, link, to = address.ip] { connect(run, link, to); });
}

void Machine::connect(uint64_t run, LinkId link, const std::string& to) {
  if (!is_running() || run != run_ || !process_->pipes.contains(link)) return;
  const auto callee = std::ranges::find(simulation_.machines_, to, &Machine::ip);
  if (callee == simulation_.machines_.end() || !simulation_.can_reach(index, callee->index))
    return simulation_.after(5 * kRetransmitMs, [=, this] { connect(run, link, to); });
  if (!callee->is_running()) {
    process_->pipes.erase(link);
    return node().link_closed(link);
  }

  const Pipe::End here{index, run_, link};
  const Pipe::End there{callee->index, callee->run_, callee->node().link_accepted(ip, to)};
  process_->pipes[link] = std::make_shared<Pipe>(Pipe{here, there});
  callee->process_->pipes[there.link] = std::make_shared<Pipe>(Pipe{there, here});
  node().link_opened(link);
  after_event();
}

void Machine::send(LinkId link, std::string_view bytes) {
  // Now and then a message arrives in two pieces.
  const size_t first = random_below(8) == 0 ? 1 + random_below(bytes.size() - 1) : bytes.size();
  simulation_.push(process_->pipes.at(link), bytes.substr(0, first));
  if (first < bytes.size()) simulation_.push(process_->pipes.at(link), bytes.substr(first));
}

void Machine::close(LinkId link) {
  const auto closed = process_->pipes.extract(link);
  if (closed && closed.mapped() != nullptr) simulation_.push(closed.mapped(), "");
}

size_t Machine::unsent_bytes(LinkId link) const {
  const std::shared_ptr<Pipe>& pipe = process_->pipes.at(link);
  return pipe != nullptr ? pipe->bytes : 0;
}

void Machine::arrive(const Pipe& pipe, const std::string& segment) {
  const LinkId link = pipe.to.link;
  if (!is_running() || run_ != pipe.to.run) {
    if (!segment.empty()) simulation_.push(std::make_shared<Pipe>(Pipe{pipe.to, pipe.from}), "");
    return;
  }
  if (!process_->pipes.contains(link)) return;
  if (segment.empty()) {
    process_->pipes.erase(link);
    node().link_closed(link);
  } else {
    node().receive(link, segment);
    after_event();
  }
}

Simulation::Simulation(uint64_t seed, Ms node_timeout) : node_timeout(node_timeout), random_(seed) {
  log::set_level(log::Level::kNothing);
}

Machine& Simulation::add_machine() {
  Machine& machine = machines_.emplace_back(*this, size());
  run_for(delay());
  machine.start();
  return machine;
}

void Simulation::form(int primaries, int replicas) {
  for (int i = 0; i < primaries + replicas; ++i) {
    add_machine().run([&](Participant& node) {
      node.topology.update(node.myself().config_epoch, i + 1);
      node.topology.raise_current_epoch(i + 1);
      const int end = i < primaries ? (i + 1) * kHashSlotCount / primaries : 0;
      for (int slot = i * kHashSlotCount / primaries; slot < end; ++slot)
        node.topology.assign(slot, &node.myself());
      if (i > 0) node.membership.meet(machines_[0].address());
    });
  }
  RK_CHECK(settle());
  for (int i = 0; i < replicas; ++i) {
    Machine& replica = machines_[primaries + i];
    replica.run(
        [&](Participant& node) { node.claims.become_replica_of(replica.view_of(machines_[i % primaries])); });
  }
  run_for(2 * Participant::kTickMs);
  RK_CHECK(settle());
}

void Simulation::isolate(const std::set<int>& group) {
  for (const int inside : group) {
    for (int other = 0; other < size(); ++other) {
      if (!group.contains(other)) cut(inside, other);
    }
  }
}

bool Simulation::can_reach(int from, int to) const {
  const Machine& receiver = machines_[to];
  return receiver.has_power_ && now_ >= std::max(receiver.frozen_until_, machines_[from].frozen_until_) &&
         !cuts_.contains(std::minmax(from, to));
}

void Simulation::push(const std::shared_ptr<Pipe>& pipe, std::string_view segment) {
  pipe->segments.emplace_back(now_ + delay(), segment);
  pipe->bytes += segment.size();
  if (pipe->is_pumping) return;
  pipe->is_pumping = true;
  after(pipe->segments.front().first - now_, [this, pipe] { pump(pipe); });
}

void Simulation::pump(const std::shared_ptr<Pipe>& pipe) {
  while (!pipe->segments.empty()) {
    const Ms wait =
        can_reach(pipe->from.machine, pipe->to.machine) ? pipe->segments.front().first - now_ : kRetransmitMs;
    if (wait > 0) return after(wait, [this, pipe] { pump(pipe); });
    const std::string segment = std::move(pipe->segments.front().second);
    pipe->segments.pop_front();
    pipe->bytes -= segment.size();
    machines_[pipe->to.machine].arrive(*pipe, segment);
  }
  pipe->is_pumping = false;
}

void Simulation::run_for(Ms duration) {
  const Ms end = now_ + duration;
  while (!events_.empty() && events_.begin()->first <= end) {
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
  }
  now_ = end;
}

bool Simulation::run_until(const std::function<bool()>& condition, Ms longest) {
  constexpr Ms kStepMs = 50;
  for (const Ms end = now_ + longest; !condition(); run_for(kStepMs)) {
    if (now_ >= end) return false;
  }
  return true;
}

void Simulation::record_claims(const Topology& view) {
  for (const auto& [id, node] : view.nodes()) {
    if (node.slot_count == 0) continue;
    auto& claims = claims_[node.config_epoch];
    bool is_recorded = false;
    for (const auto& [claimant, slots] : claims) {
      is_recorded |= claimant == id && slots == node.slots;
      if (claimant != id && slots.without(node.slots) != slots)
        violation_ = fmt::format("{} and {} share a slot in epoch {}", claimant, id, node.config_epoch);
    }
    if (!is_recorded) claims.emplace_back(id, node.slots);
  }
}

std::string Simulation::disagreement() {
  for (Machine& machine : machines_) {
    if (!machine.is_running()) continue;
    if (const std::string what = disagreement_of(machine); !what.empty())
      return fmt::format("node {} {}", machine.index, what);
  }
  // What a node keeps only in memory would be lost in a crash.
  for (const Machine& machine : machines_) {
    if (!machine.is_running() || machine.disk_is_full) continue;
    if (without_suspicions(machine.disk) !=
        without_suspicions(print_nodes_file(machine.view(), machine.transport())))
      return fmt::format("node {} has not saved all that it knows", machine.index);
  }
  return "";
}

std::string Simulation::disagreement_of(Machine& machine) {
  if (!machine.view().is_up) return "is down";
  if (machine.writes_paused) return "has paused its writes";
  if (machine.view().my_primary().is_replica()) return "follows a replica";
  const auto primary_id = [](const Node& node) { return node.primary != nullptr ? node.primary->id : ""; };
  int served_slots = 0;
  for (const Machine& other : machines_) {
    if (!other.is_running()) continue;
    const Node& truth = other.myself();
    const Node* const seen = machine.view().find(other.id);
    const auto about_other = [&](std::string_view what) {
      return fmt::format("{} node {}", what, other.index);
    };
    if (seen == nullptr) return about_other("does not know");
    if (&other != &machine && (!is_connected(*seen) || seen->health != Health::kWell))
      return about_other("cannot reach");
    if (seen->role != truth.role || primary_id(*seen) != primary_id(truth))
      return about_other("mistakes the role of");
    if (seen->slots != truth.slots) return about_other("mistakes the slots of");
    if (seen->shard_id != truth.shard_id) return about_other("mistakes the shard of");
    if (truth.is_primary() && seen->config_epoch != truth.config_epoch)
      return about_other("mistakes the epoch of");
    served_slots += truth.slot_count;
  }
  return served_slots == kHashSlotCount ? "" : "counts on a node that is not running";
}

}  // namespace rk::cluster
