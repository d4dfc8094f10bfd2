// The protocol's rules, one by one. In a cluster of three primaries, machine 3 follows 0, 4 follows 1, and so
// on.

#include <gmock/gmock.h>

#include "simulation.hpp"

namespace rk::cluster {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class Scenario : public ::testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(nodes.violation(), ""); }

  bool is_promoted(int index, Ms within = 30'000) {
    return nodes.run_until([&] { return nodes[index].myself().is_voter(); }, within);
  }
  bool follows(int replica, int primary) {
    return nodes[replica].myself().primary == &nodes[replica].view_of(nodes[primary]);
  }
  void start_manual_failover(int index) {
    nodes[index].run([](Participant& node) { node.manual_failover.start(); });
  }
  // As the last step of a move does on its target.
  void take_slots(int index, int first, int last) {
    nodes[index].run([&](Participant& node) {
      for (int slot = first; slot <= last; ++slot) node.topology.assign(slot, &node.myself());
      node.claims.outbid_everyone();
      node.announce_soon();
    });
  }

  Simulation nodes{1};
};

TEST_F(Scenario, ANewcomerThatMeetsOneNodeComesToKnowAll) {
  nodes.form(3, 1);
  Machine& newcomer = nodes.add_machine();
  newcomer.run([&](Participant& node) { node.membership.meet(nodes[2].address()); });
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();
  EXPECT_EQ(newcomer.myself().address, newcomer.address());
}

TEST_F(Scenario, AHandshakeWithNobodyOrWithOneselfLeavesNoNode) {
  nodes.form(1, 0);
  nodes[0].run([&](Participant& node) {
    node.membership.meet({.ip = "10.9.9.9", .port = 1, .bus_port = 2});
    node.membership.meet(nodes[0].address());
  });
  EXPECT_EQ(nodes[0].view().nodes().size(), 3);
  nodes.run_for(2 * nodes.node_timeout);
  EXPECT_EQ(nodes[0].view().nodes().size(), 1);
}

TEST_F(Scenario, PrimariesWithEqualEpochsEndWithDifferentOnes) {
  for (int i = 0; i < 5; ++i)
    nodes.add_machine().run([&](Participant& node) { node.membership.meet(nodes[0].address()); });
  EXPECT_TRUE(nodes.run_until([&] {
    std::set<Epoch> epochs;
    for (int i = 0; i < 5; ++i) epochs.insert(nodes[i].myself().config_epoch);
    return epochs.size() == 5;
  }));
}

TEST_F(Scenario, AReplicaReplacesItsDeadPrimarySoonAfterTheTimeout) {
  nodes.form(3, 3);
  nodes[0].kill();
  EXPECT_FALSE(is_promoted(3, nodes.node_timeout));
  EXPECT_TRUE(is_promoted(3, 1000));
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();

  // The old primary takes no write before it has heard the news.
  const int64_t offset = nodes[0].offset;
  nodes.isolate({0});
  nodes[0].start();
  nodes.run_for(1500);
  EXPECT_EQ(nodes[0].offset, offset);
  nodes.heal();
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();
  EXPECT_TRUE(follows(0, 3));
  EXPECT_THAT(nodes[0].lost_slots, IsEmpty());
}

TEST_F(Scenario, TheReplicaWithTheMostDataWins) {
  nodes.form(3, 7);
  nodes[3].replication_lags = true;
  nodes[9].replication_lags = true;
  nodes.run_for(500);
  nodes[0].lose_power();
  EXPECT_TRUE(is_promoted(6));
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();
  EXPECT_TRUE(follows(3, 6) && follows(9, 6));
}

TEST_F(Scenario, ShardsThatFailTogetherDoNotSplitTheVote) {
  nodes.form(5, 2);
  nodes[0].kill();
  nodes[1].kill();
  EXPECT_TRUE(is_promoted(5, nodes.node_timeout + 1500));
  EXPECT_TRUE(is_promoted(6, 1000));
}

TEST_F(Scenario, AMinorityStopsServingAndElectsNobody) {
  nodes.form(3, 2);
  nodes.isolate({0, 4});
  nodes.run_for(2 * nodes.node_timeout);
  EXPECT_FALSE(nodes[0].view().is_up);
  EXPECT_FALSE(is_promoted(4, 5 * nodes.node_timeout));
  EXPECT_TRUE(nodes[3].myself().is_voter());
}

TEST_F(Scenario, OneBrokenLinkFailsNobody) {
  nodes.form(3, 1);
  nodes.cut(0, 1);
  nodes.cut(0, 3);
  EXPECT_FALSE(is_promoted(3, 5 * nodes.node_timeout));
  EXPECT_EQ(nodes[1].view_of(nodes[0]).health, Health::kSuspected);
  EXPECT_TRUE(nodes[1].view().is_up);
}

TEST_F(Scenario, AReplicaWithoutDataStandsOnlyIfAllowedTo) {
  nodes.form(3, 1);
  nodes[0].kill();
  nodes[3].kill();
  nodes[3].start();
  EXPECT_FALSE(is_promoted(3, 4 * nodes.node_timeout));
  nodes[3].settings.validity_factor.set(0);
  EXPECT_TRUE(is_promoted(3));
}

TEST_F(Scenario, AReplicaStandsOnlyOnceItHasLoadedItsData) {
  nodes.form(3, 1);
  nodes[3].is_loading = true;
  nodes[0].kill();
  EXPECT_FALSE(is_promoted(3, 4 * nodes.node_timeout));
  nodes[3].is_loading = false;
  EXPECT_TRUE(is_promoted(3, 1000));
}

TEST_F(Scenario, AReplicaThatNeverFailsOverCanStillBeForced) {
  nodes.form(3, 1);
  nodes[3].myself().never_fails_over = true;
  nodes[0].kill();
  EXPECT_FALSE(is_promoted(3, 4 * nodes.node_timeout));
  nodes[3].run([](Participant& node) { node.manual_failover.start_with_force(); });
  EXPECT_TRUE(is_promoted(3, 100));
}

TEST_F(Scenario, AVoterThatCannotSaveDoesNotVote) {
  nodes.form(3, 1);
  nodes[1].disk_is_full = true;
  nodes[0].kill();
  EXPECT_FALSE(is_promoted(3, 4 * nodes.node_timeout));
  EXPECT_EQ(nodes[2].view_of(nodes[1]).health, Health::kWell);
  nodes[1].disk_is_full = false;
  EXPECT_TRUE(is_promoted(3));
}

TEST_F(Scenario, AVoterRemembersItsVoteThroughACrash) {
  nodes.form(3, 4);
  // Machine 6 hears nothing of the first election, so it asks in the same epoch. Only machine 1 hears them
  // both.
  nodes.isolate({6});
  nodes.cut(3, 0);
  nodes.cut(3, 2);
  nodes[3].run([](Participant& node) { node.manual_failover.start_with_force(); });
  const Epoch epoch = nodes[3].view().current_epoch;
  ASSERT_TRUE(nodes.run_until([&] { return nodes[1].view().last_vote_epoch == epoch; }));
  nodes[1].kill();
  nodes[1].start();
  EXPECT_EQ(nodes[1].view().last_vote_epoch, epoch);

  nodes.heal();
  nodes.isolate({3});
  nodes[6].run([](Participant& node) { node.manual_failover.start_with_force(); });
  ASSERT_EQ(nodes[6].view().current_epoch, epoch);
  nodes.run_for(1000);
  EXPECT_EQ(nodes[1].node().links.stats.sent[static_cast<size_t>(MessageType::kVote)], 0);
}

TEST_F(Scenario, AManualFailoverWaitsForEveryWrite) {
  nodes.form(3, 1);
  nodes[3].replication_lags = true;
  nodes.run_for(500);
  start_manual_failover(3);
  EXPECT_FALSE(is_promoted(3, 1000));
  ASSERT_TRUE(nodes[0].writes_paused);
  const int64_t last_write = nodes[0].offset;
  nodes[3].replication_lags = false;
  ASSERT_TRUE(is_promoted(3, 500));
  EXPECT_GE(nodes[3].offset, last_write);
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();

  // And straight back.
  nodes.run_for(200);
  start_manual_failover(0);
  EXPECT_TRUE(is_promoted(0, 500));
}

TEST_F(Scenario, AManualFailoverThatStallsLetsWritesGoOn) {
  nodes.form(3, 1);
  nodes[3].replication_lags = true;
  nodes.run_for(500);
  start_manual_failover(3);
  nodes.run_for(7000);
  EXPECT_FALSE(nodes[0].writes_paused);
  nodes[3].replication_lags = false;
  EXPECT_FALSE(is_promoted(3, 1000));
}

TEST_F(Scenario, ATakeoverNeedsNoMajority) {
  nodes.form(3, 1);
  nodes.isolate({3});
  nodes[3].run([](Participant& node) { node.claims.replace_primary(node.claims.take_new_epoch()); });
  nodes.heal();
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();
  EXPECT_TRUE(follows(0, 3));
}

TEST_F(Scenario, AnOldPrimaryLearnsOfItsSuccessorFromOthers) {
  nodes.form(3, 1);
  nodes[0].kill();
  ASSERT_TRUE(is_promoted(3));
  ASSERT_TRUE(nodes.settle());
  nodes[3].kill();
  nodes[0].start();
  EXPECT_TRUE(nodes.run_until([&] { return follows(0, 3); }, 1000));
}

TEST_F(Scenario, APrimaryHearsWhichSlotsItHasLost) {
  nodes.form(3, 1);
  take_slots(1, 7, 8);
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();
  EXPECT_THAT(nodes[0].lost_slots, ElementsAre(7, 8));
  EXPECT_THAT(nodes[3].lost_slots, IsEmpty());
}

TEST_F(Scenario, AShardFollowsItsLastSlotOnlyIfReplicasMayMigrate) {
  nodes.form(3, 1);
  nodes[0].settings.allow_replica_migration.set(false);
  take_slots(1, 0, kHashSlotCount / 3 - 1);
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();
  EXPECT_TRUE(nodes[0].myself().is_primary());
  EXPECT_TRUE(follows(3, 1));
}

TEST_F(Scenario, OneSpareReplicaMovesToAnOrphanedPrimary) {
  nodes.form(3, 7);
  nodes[4].kill();
  nodes[7].kill();
  const auto moved = [&] {
    return (follows(3, 1) ? 1 : 0) + (follows(6, 1) ? 1 : 0) + (follows(9, 1) ? 1 : 0);
  };
  ASSERT_TRUE(nodes.run_until([&] { return moved() > 0; }));
  nodes.run_for(6000);
  EXPECT_EQ(moved(), 1);
  EXPECT_TRUE(follows(5, 2) && follows(8, 2));
}

TEST_F(Scenario, NoReplicaMovesToAPrimaryThatNeverHadOne) {
  nodes.form(3, 0);
  for (int i = 3; i < 5; ++i) {
    nodes.add_machine().run([&](Participant& node) { node.membership.meet(nodes[0].address()); });
    ASSERT_TRUE(nodes.settle());
  }
  for (int i = 3; i < 5; ++i)
    nodes[i].run([&](Participant& node) { node.claims.become_replica_of(nodes[i].view_of(nodes[0])); });
  nodes.run_for(8000);
  EXPECT_TRUE(follows(3, 0) && follows(4, 0));
}

TEST_F(Scenario, ANodeThatOneForgetsIsForgottenByAll) {
  nodes.form(3, 1);
  nodes[1].run([&](Participant& node) { node.membership.forget(nodes[1].view_of(nodes[3])); });
  nodes.run_for(5000);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(nodes[i].view().find(nodes[3].id), nullptr);
}

TEST_F(Scenario, ANodeIsFollowedToItsNewAddress) {
  nodes.form(3, 0);
  nodes[2].kill();
  nodes[2].ip = "10.0.1.2";
  nodes[2].start();
  ASSERT_TRUE(nodes.settle()) << nodes.disagreement();
  EXPECT_EQ(nodes[0].view_of(nodes[2]).address.ip, "10.0.1.2");
}

TEST_F(Scenario, AStrangerAtAMembersAddressIsNotTakenForIt) {
  nodes.form(3, 0);
  const NodeId old_id = nodes[2].id;
  nodes[2].kill();
  nodes[2].disk.clear();
  nodes[2].start();
  nodes.run_for(2 * nodes.node_timeout);
  const Node& old = *nodes[0].view().find(old_id);
  EXPECT_TRUE(old.lost_address && old.has_failed());
  EXPECT_EQ(nodes[0].view().find(nodes[2].id), nullptr);
  EXPECT_EQ(nodes[2].view().nodes().size(), 1);
}

TEST_F(Scenario, AMessageReachesTheClusterOrOnlyItsShard) {
  nodes.form(3, 1);
  nodes[0].run([](Participant& node) {
    node.publish(MessageType::kPublish, {"all", "a"});
    node.publish(MessageType::kPublishToShard, {"shard", "b"});
  });
  nodes.run_for(100);
  EXPECT_THAT(nodes[0].publications, IsEmpty());
  EXPECT_THAT(nodes[1].publications, ElementsAre("all a"));
  EXPECT_THAT(nodes[3].publications, ElementsAre("all a", "shard b"));
}

TEST_F(Scenario, ALinkWithTooMuchToSendIsClosed) {
  nodes.form(3, 0);
  nodes[0].settings.link_send_limit.set(100'000);
  nodes[1].freeze(500);
  const std::string text(200'000, 'x');
  nodes[0].run([&](Participant& node) { node.publish(MessageType::kPublish, {"big", text}); });
  nodes.run_for(400);
  EXPECT_GE(nodes[0].node().links.stats.closed_for_backlog, 1);
  EXPECT_TRUE(nodes.settle()) << nodes.disagreement();
}

}  // namespace

}  // namespace rk::cluster
