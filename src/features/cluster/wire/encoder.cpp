#include "features/cluster/wire/codec.hpp"
#include "features/cluster/wire/format.hpp"

namespace rk::cluster {
namespace {

// Numbers are big-endian, and texts are padded with zeros.
class WireWriter {
 public:
  template <class T>
  void number(auto value) {
    for (int shift = 8 * (sizeof(T) - 1); shift >= 0; shift -= 8)
      bytes += static_cast<char>(static_cast<uint64_t>(value) >> shift);
  }
  void zeros(size_t count) { bytes.append(count, '\0'); }
  void text(std::string_view text, size_t width) {
    RK_CHECK(text.size() <= width);
    bytes += text;
    zeros(width - text.size());
  }

  std::string bytes;
};

class Encoder {
 public:
  explicit Encoder(Transport transport) : transport_(transport) {}

  std::string encode(const Message& message) {
    std::visit([this](const auto& body) { write(body); }, message.body);
    WireWriter out;
    out.bytes.reserve(kHeaderBytes + body_.bytes.size());
    write_header(message.type, message.header, out);
    RK_CHECK(out.bytes.size() == kHeaderBytes);
    out.bytes += body_.bytes;
    return std::move(out.bytes);
  }

 private:
  void write_header(MessageType type, const Header& header, WireWriter& out) const {
    using namespace format;
    out.bytes += kSignature;
    out.number<uint32_t>(kHeaderBytes + body_.bytes.size());
    out.number<uint16_t>(kVersion);
    out.number<uint16_t>(header.address.port_of(transport_));
    out.number<uint16_t>(type);
    out.number<uint16_t>(rumour_count_);
    out.number<uint64_t>(header.current_epoch);
    out.number<uint64_t>(header.config_epoch);
    out.number<uint64_t>(header.replication_offset);
    out.text(header.sender, kIdLength);
    out.bytes += header.slots.bitmap();
    out.text(header.primary, kIdLength);
    out.text(header.address.ip, kIpBytes);
    out.number<uint16_t>(extension_count_);
    out.zeros(kReservedHeaderBytes);
    out.number<uint16_t>(header.address.port_of(other_than(transport_)));
    out.number<uint16_t>(header.address.bus_port);
    out.number<uint16_t>(kIsSender | (header.primary.empty() ? kIsPrimary : kIsReplica) |
                         (header.never_fails_over ? kNeverFailsOver : 0));
    out.number<uint8_t>(header.cluster_is_up ? 0 : 1);
    out.number<uint8_t>(kKnowsExtensions | (header.writes_paused ? kWritesPaused : 0) |
                        (header.is_manual ? kIsManual : 0));
    out.zeros(2);
  }

  void write(std::monostate /*no body*/) {}

  void write(const Heartbeat& heartbeat) {
    using enum format::Extension;
    for (const Rumour& rumour : heartbeat.rumours) write_rumour(rumour);
    if (!heartbeat.hostname.empty()) write_extension(kHostname, heartbeat.hostname + '\0');
    if (!heartbeat.human_name.empty()) write_extension(kHumanName, heartbeat.human_name + '\0');
    for (const ForgottenNode& forgotten : heartbeat.forgotten) {
      WireWriter content{forgotten.id};
      content.number<uint64_t>(forgotten.seconds_left);
      write_extension(kForgottenNode, content.bytes);
    }
    if (!heartbeat.shard_id.empty()) write_extension(kShardId, heartbeat.shard_id);
  }

  void write(const Failure& failure) { body_.text(failure.id, kIdLength); }

  void write(const Publication& publication) {
    RK_CHECK(publication.channel.size() + publication.text.size() <= kLongestPublication);
    body_.number<uint32_t>(publication.channel.size());
    body_.number<uint32_t>(publication.text.size());
    body_.bytes += publication.channel;
    body_.bytes += publication.text;
  }

  void write(const FenceReading& reading) {
    body_.bytes += format::kFenceReadingStart;
    body_.number<uint64_t>(reading.value);
  }

  void write(const Update& update) {
    body_.number<uint64_t>(update.config_epoch);
    body_.text(update.owner, kIdLength);
    body_.bytes += update.slots.bitmap();
  }

  void write_rumour(const Rumour& rumour) {
    using namespace format;
    ++rumour_count_;
    body_.text(rumour.id, kIdLength);
    body_.zeros(4);  // When we last pinged it, which no receiver uses.
    body_.number<uint32_t>(rumour.answered_unix_seconds);
    body_.text(rumour.address.ip, kIpBytes);
    body_.number<uint16_t>(rumour.address.port_of(transport_));
    body_.number<uint16_t>(rumour.address.bus_port);
    body_.number<uint16_t>(
        (rumour.role == Role::kPrimary ? kIsPrimary : 0) | (rumour.role == Role::kReplica ? kIsReplica : 0) |
        (rumour.health == Health::kSuspected ? kIsSuspected : 0) |
        (rumour.health == Health::kFailed ? kHasFailed : 0) | (rumour.lost_address ? kLostAddress : 0));
    body_.number<uint16_t>(rumour.address.port_of(other_than(transport_)));
    body_.zeros(2);
  }

  void write_extension(format::Extension type, std::string_view content) {
    using namespace format;
    const size_t padded =
        (content.size() + kExtensionAlignment - 1) / kExtensionAlignment * kExtensionAlignment;
    ++extension_count_;
    body_.number<uint32_t>(kExtensionHeadBytes + padded);
    body_.number<uint16_t>(type);
    body_.zeros(2);
    body_.text(content, padded);
  }

  Transport transport_;
  WireWriter body_;
  size_t rumour_count_ = 0;
  size_t extension_count_ = 0;
};

}  // namespace

std::string encode(const Message& message, Transport transport) { return Encoder(transport).encode(message); }

}  // namespace rk::cluster
