// The CLUSTER commands on one engine, whose topology the test fills in.

#include <fmt/format.h>

#include "conversation/conversation.hpp"
#include "features/cluster/cluster.hpp"
#include "redkite/engine/dialer.hpp"

namespace rk::test {
namespace {

using ::testing::Not;

class ClusterCommands : public Conversation {
 protected:
  ClusterCommands() : Conversation("--cluster-enabled yes --cluster-announce-ip 10.0.0.1") {
    other.address = {.ip = "10.0.0.2", .port = 7002, .bus_port = 17002};
    topology.make_primary(other);
  }

  std::string info() { return run("CLUSTER INFO"); }

  cluster::Topology& topology = cluster::topology_of(engine);
  cluster::Node& other = topology.add(std::string(cluster::kIdLength, 'b'));
  const std::string my_id = topology.myself().id;
};

TEST_F(ClusterCommands, TheClusterIsUpOnceEverySlotHasAnOwner) {
  EXPECT_EQ(run("CLUSTER ADDSLOTSRANGE 0 99 101 16383"), "+OK");
  EXPECT_THAT(info(), HasSubstr("cluster_state:fail"));
  EXPECT_EQ(run("CLUSTER ADDSLOTS 100"), "+OK");
  EXPECT_THAT(info(), HasSubstr("cluster_state:ok"));
  EXPECT_EQ(run("CLUSTER DELSLOTS 5"), "+OK");
  EXPECT_THAT(info(), HasSubstr("cluster_slots_assigned:16383"));
  EXPECT_THAT(run("CLUSTER NODES"),
              HasSubstr(my_id + " 10.0.0.1:6379@16379 myself,master - 0 0 0 connected 0-4 6-16383"));
}

TEST_F(ClusterCommands, ARefusedAssignmentChangesNothing) {
  topology.assign(9, &other);
  EXPECT_EQ(run("CLUSTER ADDSLOTS 1 9"), "-ERR Slot 9 is already busy");
  EXPECT_EQ(run("CLUSTER ADDSLOTSRANGE 1 3 3 4"), "-ERR Slot 3 specified multiple times");
  EXPECT_EQ(run("CLUSTER ADDSLOTS 1 16384"), "-ERR Invalid or out of range slot");
  EXPECT_EQ(run("CLUSTER DELSLOTSRANGE 9 10"), "-ERR Slot 10 is already unassigned");
  EXPECT_EQ(topology.assigned_slot_count(), 1);
}

TEST_F(ClusterCommands, SlotsNamesNodesAsTheSettingsSay) {
  topology.assign(9, &other);
  other.hostname = "b.example";
  const auto served_by = [&](std::string_view endpoint, std::string_view details) {
    return fmt::format(R"([[9, 9, [{}, 7002, "{}", [{}]]]])", endpoint, other.id, details);
  };
  EXPECT_EQ(run("CLUSTER SLOTS"), served_by(R"("10.0.0.2")", R"("hostname", "b.example")"));
  run("CONFIG SET cluster-preferred-endpoint-type hostname");
  EXPECT_EQ(run("CLUSTER SLOTS"), served_by(R"("b.example")", R"("ip", "10.0.0.2")"));
  run("CONFIG SET cluster-preferred-endpoint-type unknown-endpoint");
  EXPECT_EQ(run("CLUSTER SLOTS"), served_by("nil", R"("ip", "10.0.0.2", "hostname", "b.example")"));
}

TEST_F(ClusterCommands, ASlotWithKeysIsNotGivenAway) {
  run("CLUSTER ADDSLOTSRANGE 0 16383");
  run("SET key value");
  EXPECT_EQ(run("CLUSTER SETSLOT 12539 MIGRATING " + other.id), "+OK");
  EXPECT_THAT(run("CLUSTER SETSLOT 12539 NODE " + other.id), StartsWith("-ERR Can't assign hashslot 12539"));
  EXPECT_THAT(run("CLUSTER FLUSHSLOTS"), StartsWith("-ERR DB must be empty"));
  EXPECT_THAT(run("CLUSTER RESET"), StartsWith("-ERR CLUSTER RESET can't"));
  run("DEL key");
  EXPECT_EQ(run("CLUSTER SETSLOT 12539 NODE " + other.id), "+OK");
  EXPECT_THAT(run("CLUSTER NODES"), Not(HasSubstr("->-")));
}

TEST_F(ClusterCommands, AnImportEndsWithTheHighestEpoch) {
  topology.assign(9, &other);
  other.config_epoch = 5;
  topology.raise_current_epoch(5);
  run("CLUSTER SETSLOT 9 IMPORTING " + other.id);
  EXPECT_EQ(run("CLUSTER SETSLOT 9 NODE " + my_id), "+OK");
  EXPECT_EQ(run("CLUSTER BUMPEPOCH"), "+STILL 6");
}

TEST_F(ClusterCommands, ResettingAReplicaEmptiesItAndSaysSoInTheJournal) {
  engine.feature<Dialer>().dial = [](auto&&...) { return std::make_unique<Outgoing>(); };
  EXPECT_EQ(run("CLUSTER REPLICATE " + other.id), "+OK");
  EXPECT_THAT(run("ROLE"), StartsWith(R"(["slave", "10.0.0.2", 7002)"));
  EXPECT_EQ(run("CLUSTER FORGET " + other.id), "-ERR Can't forget my master!");
  Client& primary = connect();
  primary.session().replays = true;
  primary.run("SET key value");
  ASSERT_EQ(run("DBSIZE"), "1");

  EXPECT_EQ(run("CLUSTER RESET HARD"), "+OK");
  EXPECT_EQ(run("DBSIZE"), "0");
  EXPECT_THAT(replicated(), ElementsAre("FLUSHALL"));
  EXPECT_THAT(run("ROLE"), StartsWith(R"(["master")"));
  EXPECT_THAT(run("CLUSTER MYID"), Not(HasSubstr(my_id)));
  EXPECT_THAT(info(), HasSubstr("cluster_known_nodes:1"));
}

TEST_F(ClusterCommands, ANameThatOthersCouldNotStoreIsRefused) {
  EXPECT_THAT(run("CONFIG SET cluster-announce-hostname a,b"), HasSubstr("Hostnames may only contain"));
  EXPECT_THAT(run("CONFIG SET cluster-announce-human-nodename 'a b'"), HasSubstr("invalid character"));
  EXPECT_EQ(run("CONFIG SET cluster-announce-hostname a.example cluster-announce-port 1"), "+OK");
  EXPECT_THAT(run("CLUSTER NODES"), HasSubstr(" 10.0.0.1:1@16379,a.example myself"));
}

TEST(SingleNodeCluster, OwnsEverySlotAtOnceAndStaysAlone) {
  TestEngine server("--cluster-single-node yes");
  EXPECT_THAT(server.run("CLUSTER INFO"), HasSubstr("cluster_state:ok"));
  EXPECT_THAT(server.run("INFO"), HasSubstr("cluster_enabled:1"));
  EXPECT_EQ(server.run("SET key value"), "+OK");
  EXPECT_THAT(server.run("CLUSTER MEET 127.0.0.1 7000"), HasSubstr("cannot meet others"));
}

}  // namespace
}  // namespace rk::test
