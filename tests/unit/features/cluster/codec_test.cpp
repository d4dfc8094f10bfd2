// That Redis reads and writes these same bytes is shown by tests/integration/test_cluster_bus.py.

#include "features/cluster/wire/codec.hpp"

#include <gtest/gtest.h>

namespace rk::cluster {
namespace {

const NodeId kSender(kIdLength, 'a');
const NodeId kSubject(kIdLength, 'b');
constexpr size_t kRumourBytes = 104;

Message full_ping() {
  Message message{.header = {.sender = kSender,
                             .primary = kSubject,
                             .address = {"10.0.0.1", 1, 2, 3},
                             .current_epoch = 0x0102030405,
                             .config_epoch = 7,
                             .replication_offset = 99,
                             .never_fails_over = true,
                             .writes_paused = true}};
  message.header.slots.add(9);
  message.body =
      Heartbeat{.rumours = {{kSubject, {"::1", 4, 5, 6}, Role::kPrimary, Health::kSuspected, {}, 1234}},
                .shard_id = kSubject,
                .hostname = "eight.ch",
                .human_name = "kite",
                .forgotten = {{kSender, 60}}};
  return message;
}

std::string fault_in(std::string_view bytes) {
  const auto decoded = decode(bytes, Transport::kPlain);
  return decoded.ok() ? "" : std::string(decoded.status().error().text);
}

std::string patched_ping(size_t offset, std::string_view patch) {
  return encode(full_ping(), Transport::kPlain).replace(offset, patch.size(), patch);
}

TEST(BusCodec, AHeartbeatComesBackWhole) {
  const std::string bytes = encode(full_ping(), Transport::kPlain);
  const Message message = decode(bytes, Transport::kPlain).take();
  EXPECT_EQ(encode(message, Transport::kPlain), bytes);
  EXPECT_EQ(message.header.address, full_ping().header.address);
  EXPECT_EQ(message.header.slots.list(), std::vector{9});
  const auto& heartbeat = std::get<Heartbeat>(message.body);
  EXPECT_EQ(heartbeat.hostname, "eight.ch");
  EXPECT_EQ(heartbeat.rumours.at(0).health, Health::kSuspected);
  EXPECT_EQ(heartbeat.forgotten.at(0).seconds_left, 60);
}

TEST(BusCodec, OverTlsThePortsChangePlaces) {
  const Message message = decode(encode(full_ping(), Transport::kTls), Transport::kPlain).take();
  EXPECT_EQ(message.header.address, (NodeAddress{"10.0.0.1", 2, 1, 3}));
}

TEST(BusCodec, NoPartOfAMessageIsOne) {
  Message message = full_ping();
  const std::vector<std::pair<MessageType, Body>> kinds = {
      {MessageType::kPing, message.body},
      {MessageType::kFail, Failure{kSubject}},
      {MessageType::kPublish, Publication{"channel", "text"}},
      {MessageType::kUpdate, Update{kSubject, 3}}};
  for (const auto& [type, body] : kinds) {
    std::string bytes = encode({type, message.header, body}, Transport::kPlain);
    ASSERT_EQ(fault_in(bytes), "");
    while (bytes.size() > kHeaderBytes) {
      bytes.resize(bytes.size() - (bytes.size() > kHeaderBytes + 300 ? 61 : 1));
      bytes[6] = static_cast<char>(bytes.size() >> 8);
      bytes[7] = static_cast<char>(bytes.size());
      ASSERT_NE(fault_in(bytes), "") << bytes.size();
    }
  }
}

TEST(BusCodec, TextThatWouldCorruptTheNodesFileIsRefusedOrDropped) {
  EXPECT_EQ(fault_in(patched_ping(41, " ")), "it has an invalid ID");
  EXPECT_EQ(fault_in(patched_ping(2170, "\n")), "it has an invalid address");
  EXPECT_EQ(fault_in(patched_ping(16, "\x80")), "it has an impossible epoch or offset");
  EXPECT_EQ(fault_in(patched_ping(2128, kSender)), "its sender is its own primary");
  const Message message =
      decode(patched_ping(kHeaderBytes + kRumourBytes + 9, ","), Transport::kPlain).take();
  EXPECT_EQ(std::get<Heartbeat>(message.body).hostname, "");
}

TEST(BusCodec, UnknownTypesAndExtensionsArePassedOver) {
  EXPECT_EQ(fault_in(patched_ping(13, "\x77")), "");
  const Message message =
      decode(patched_ping(kHeaderBytes + kRumourBytes + 5, "\x77"), Transport::kPlain).take();
  EXPECT_EQ(std::get<Heartbeat>(message.body).human_name, "kite");
}

}  // namespace

}  // namespace rk::cluster
