// Random faults, after which the cluster must settle, and during which no slot may have two owners in one
// epoch. CLUSTER_SEEDS=N runs N seeds, on clusters of up to 100 nodes.

#include <cstdlib>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "simulation.hpp"

namespace rk::cluster {
namespace {

class Chaos {
 public:
  Chaos(uint64_t seed, int nodes) : simulation_(seed, nodes > 20 ? 5000 : 1000) {
    primaries_ = std::max(3, nodes / (2 + pick(2)));
    simulation_.form(primaries_, nodes - primaries_);
  }

  // Returns how many times a replica took over.
  int run(int faults) {
    for (int i = 0; i < faults; ++i) {
      strike();
      simulation_.run_for(pick(3 * simulation_.node_timeout));
      note_epochs();
    }
    mend_everything();
    EXPECT_TRUE(simulation_.settle()) << simulation_.disagreement();
    EXPECT_EQ(simulation_.violation(), "");
    EXPECT_EQ(simulation_[0].view().voter_count(), primaries_);
    note_epochs();
    return static_cast<int>(epochs_.size()) - primaries_;
  }

 private:
  int pick(int64_t bound) { return static_cast<int>(simulation_.random_below(bound)); }
  int any_node() { return pick(simulation_.size()); }

  void strike() {
    switch (pick(8)) {
      case 0:
        return partition();
      case 1:
        for (int cuts = any_node() + 1; cuts > 0; --cuts) simulation_.cut(any_node(), any_node());
        return;
      case 2:
        simulation_.longest_delay = 1 + pick(pick(2) == 0 ? 20 : simulation_.node_timeout);
        return;
      case 3:
        return mend_everything();
      default:
        for (int count = 1 + pick(1 + simulation_.size() / 10); count > 0; --count)
          strike(simulation_[any_node()]);
    }
  }

  void strike(Machine& machine) {
    if (!machine.is_running()) return machine.start();
    switch (pick(6)) {
      case 0:
        return machine.kill();
      case 1:
        return machine.lose_power();
      case 2:
        machine.lose_power();
        return machine.start();
      case 3:
        return machine.freeze(pick(4 * simulation_.node_timeout));
      case 4:
        if (machine.myself().is_replica())
          machine.run([](Participant& node) { node.manual_failover.start(); });
        return;
      default:
        if (machine.myself().is_replica())
          machine.run([](Participant& node) { node.manual_failover.start_with_force(); });
    }
  }

  void partition() {
    std::set<int> group;
    for (int count = 1 + pick(simulation_.size() / 2); count > 0; --count) group.insert(any_node());
    simulation_.heal();
    simulation_.isolate(group);
  }

  void mend_everything() {
    simulation_.heal();
    simulation_.longest_delay = 5;
    for (int i = 0; i < simulation_.size(); ++i) {
      if (!simulation_[i].is_running()) simulation_[i].start();
    }
  }

  void note_epochs() {
    for (int i = 0; i < simulation_.size(); ++i) {
      const Machine& machine = simulation_[i];
      if (machine.is_running() && machine.myself().is_voter()) epochs_.insert(machine.myself().config_epoch);
    }
  }

  Simulation simulation_;
  int primaries_ = 0;
  std::set<Epoch> epochs_;
};

TEST(ClusterChaos, NoSlotHasTwoOwnersInOneEpochAndTheClusterSettles) {
  const char* const wanted = std::getenv("CLUSTER_SEEDS");
  const int seeds = wanted != nullptr ? std::stoi(wanted) : 5;
  const int faults = wanted != nullptr ? 40 : 15;
  const std::vector<int> sizes = {3, 4, 6, 7, 9, 5, 6, 12, 6, 8, 20, 6, 9, 30, 6, 10, 50, 6, 15, 100};
  int failovers = 0;
  for (int seed = 0; seed < seeds && !HasFailure(); ++seed) {
    const int nodes = sizes[seed % sizes.size()];
    SCOPED_TRACE(fmt::format("seed {}, {} nodes", seed, nodes));
    failovers += Chaos(seed, nodes).run(faults);
  }
  EXPECT_GT(failovers, 0);
  if (wanted != nullptr) fmt::print("{} seeds, {} failovers\n", seeds, failovers);
}

}  // namespace

}  // namespace rk::cluster
