#include "features/cluster/state/nodes_text.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace rk::cluster {
namespace {

// Spells out the IDs.
std::string with_ids(std::string_view text) {
  return fmt::format(fmt::runtime(text), fmt::arg("A", NodeId(kIdLength, 'a')),
                     fmt::arg("B", NodeId(kIdLength, 'b')), fmt::arg("C", NodeId(kIdLength, 'c')),
                     fmt::arg("S", NodeId(kIdLength, '5')));
}

std::string reprinted(std::string_view text, Transport transport = Transport::kPlain) {
  Topology topology(NodeId(kIdLength, '0'));
  try {
    parse_nodes_file(with_ids(text), transport, topology);
  } catch (const std::runtime_error& fault) {
    return fault.what();
  }
  return print_nodes_file(topology, transport);
}

TEST(NodesText, AFileIsWrittenAsItWasRead) {
  const std::string text =
      "{A} ::1:1@2,,tls-port=3,shard-id={S} slave,nofailover {C} 0 0 5 disconnected\n"
      "{B} 10.0.0.2:1@2,b.example,tls-port=0,nodename=bee,shard-id={B} myself,master - 0 0 4 connected 0-7 9 "
      "[9->-{C}] [20-<-{C}]\n"
      "{C} :0@0,,tls-port=0,shard-id={S} master,fail,noaddr - 0 0 5 disconnected 10-16383\n"
      "vars currentEpoch 8 lastVoteEpoch 6\n";
  EXPECT_EQ(reprinted(text), with_ids(text));
}

TEST(NodesText, OlderAndEditedFilesAreRead) {
  EXPECT_EQ(reprinted("\xEF\xBB\xBF{A} :1@2 myself,master - 0 17 3 connected 5\r\n\r\n"
                      "{B} h:3@4,,other-field=x slave,fail? {A} 1 2 3 connected\r\nvars news 1"),
            with_ids("{A} :1@2,,tls-port=0,shard-id={A} myself,master - 0 0 3 connected 5\n"
                     "{B} h:3@4,,tls-port=0,shard-id={A} slave {A} 0 0 3 disconnected\n"
                     "vars currentEpoch 3 lastVoteEpoch 0\n"));
}

TEST(NodesText, PortsKeepTheirMeaningWhenTlsIsTurnedOn) {
  EXPECT_EQ(reprinted("{A} :1@2,,tls-port=3,shard-id={S} myself,master - 0 0 0 connected", Transport::kTls),
            with_ids("{A} :3@2,,tcp-port=1,shard-id={S} myself,master - 0 0 0 connected\n"
                     "vars currentEpoch 0 lastVoteEpoch 0\n"));
}

TEST(NodesText, AFaultIsNamedWithItsLine) {
  const auto with_line = [](const std::string& line) {
    return reprinted("{A} :1@2 myself,master - 0 0 0 connected\n" + line);
  };
  EXPECT_EQ(reprinted("port 6379"), "no node is marked `myself`");
  EXPECT_EQ(reprinted("{A} :1@2 myself,slave - 0 0 0 connected"),
            "the node marked `myself` is a replica of nobody");
  EXPECT_EQ(with_line("{B} :1@2 master"), "line 2: it is too short");
  EXPECT_EQ(with_line("{B} :1@2 myself,master - 0 0 0 connected"),
            "line 2: a second node is marked `myself`");
  EXPECT_EQ(with_line("{A} :1@2 slave - 0 0 0 connected"), "line 2: the node has a line already");
  EXPECT_EQ(with_line("{B} :1@99999 master - 0 0 0 connected"), "line 2: \"99999\" is not a port");
  EXPECT_EQ(with_line("{B} :1@2 boss - 0 0 0 connected"), "line 2: \"boss\" is not a flag");
  EXPECT_EQ(with_line("{B} :1@2 slave {B} 0 0 0 connected"), "line 2: the node is its own primary");
  EXPECT_EQ(with_line("{B} :1@2 master - 0 0 0 connected 5-16384"), "line 2: \"16384\" is not a slot");
  EXPECT_EQ(with_line("{B} :1@2 master - 0 0 0 connected [5->-b]"), "line 2: \"b\" is not an ID");
}

}  // namespace

}  // namespace rk::cluster
