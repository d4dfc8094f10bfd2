#include "features/cluster/wire/codec.hpp"
#include "features/cluster/wire/format.hpp"

namespace rk::cluster {
namespace {

constexpr Error kBadSignature{"it does not start with the bus's signature"};
constexpr Error kBadVersion{"its version is unknown"};
constexpr Error kBadLength{"its length does not fit its content"};
constexpr Error kBadId{"it has an invalid ID"};
constexpr Error kBadIp{"it has an invalid address"};
constexpr Error kBadNumber{"it has an impossible epoch or offset"};
constexpr Error kOwnPrimary{"its sender is its own primary"};

// Remembers the first fault, and gives empty values after it, so that callers need to check only once.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  const Status& status() const { return status_; }
  bool at_end() const { return rest_.empty(); }
  void require(bool condition, const Error& otherwise) {
    if (!condition && status_.ok()) status_ = otherwise;
  }

  std::string_view bytes(size_t count) {
    require(count <= rest_.size(), kBadLength);
    if (!status_.ok()) return {};
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <class T>
  T number() {
    uint64_t value = 0;
    for (const char byte : bytes(sizeof(T))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<T>(value);
  }

  // An epoch or offset, which must have room to rise.
  int64_t counter() {
    const auto value = number<int64_t>();
    require(value >= 0, kBadNumber);
    return value;
  }

  std::string_view text(size_t width) {
    const std::string_view padded = bytes(width);
    return padded.substr(0, padded.find('\0'));
  }

  NodeId id_or_nothing() {
    const std::string_view id = text(kIdLength);
    require(id.empty() || is_valid_id(id), kBadId);
    return NodeId(id);
  }

  NodeId id() {
    NodeId id = id_or_nothing();
    require(!id.empty(), kBadId);
    return id;
  }

  std::string ip() {
    const std::string_view ip = text(format::kIpBytes);
    require(is_valid_ip(ip), kBadIp);
    return std::string(ip);
  }

  SlotSet slots() {
    const std::string_view bitmap = bytes(SlotSet::kBytes);
    return bitmap.empty() ? SlotSet() : SlotSet::from_bitmap(bitmap);
  }

 private:
  std::string_view rest_;
  Status status_;
};

class Decoder {
 public:
  Decoder(std::string_view bytes, Transport transport) : in_(bytes), transport_(transport) {}

  Result<Message> decode() {
    Message message;
    in_.bytes(kPrefixBytes);
    in_.require(in_.number<uint16_t>() == format::kVersion, kBadVersion);
    read_header(message.type, message.header);
    const bool is_understood = read_body(message.type, message.body);
    in_.require(in_.at_end() || !is_understood, kBadLength);
    if (!in_.status().ok()) return in_.status();
    return message;
  }

 private:
  void read_header(MessageType& type, Header& header) {
    using namespace format;
    header.address.port_of(transport_) = in_.number<uint16_t>();
    type = in_.number<MessageType>();
    rumour_count_ = in_.number<uint16_t>();
    header.current_epoch = in_.counter();
    header.config_epoch = in_.counter();
    header.replication_offset = in_.counter();
    header.sender = in_.id();
    header.slots = in_.slots();
    header.primary = in_.id_or_nothing();
    in_.require(header.primary != header.sender, kOwnPrimary);
    header.address.ip = in_.ip();
    extension_count_ = in_.number<uint16_t>();
    in_.bytes(kReservedHeaderBytes);
    header.address.port_of(other_than(transport_)) = in_.number<uint16_t>();
    header.address.bus_port = in_.number<uint16_t>();
    header.never_fails_over = (in_.number<uint16_t>() & kNeverFailsOver) != 0;
    header.cluster_is_up = in_.number<uint8_t>() == 0;
    const auto flags = in_.number<uint8_t>();
    header.writes_paused = (flags & kWritesPaused) != 0;
    header.is_manual = (flags & kIsManual) != 0;
    if ((flags & kKnowsExtensions) == 0) extension_count_ = 0;
    in_.bytes(2);
  }

  // Returns false for a type whose body we pass over.
  bool read_body(MessageType type, Body& body) {
    switch (type) {
      case MessageType::kPing:
      case MessageType::kPong:
      case MessageType::kMeet:
        body = read_heartbeat();
        return true;
      case MessageType::kFail:
        body = Failure{in_.id()};
        return true;
      case MessageType::kPublish:
      case MessageType::kPublishToShard:
        body = read_publication();
        return true;
      case MessageType::kUpdate:
        body = read_update();
        return true;
      case MessageType::kModule:
        if (in_.bytes(format::kFenceReadingStart.size()) != format::kFenceReadingStart) return false;
        body = FenceReading{static_cast<int64_t>(in_.counter())};
        return true;
      case MessageType::kVoteRequest:
      case MessageType::kVote:
      case MessageType::kPauseRequest:
        return true;
      default:
        return false;
    }
  }

  Heartbeat read_heartbeat() {
    Heartbeat heartbeat;
    for (size_t i = 0; i < rumour_count_ && in_.status().ok(); ++i)
      heartbeat.rumours.push_back(read_rumour());
    for (size_t i = 0; i < extension_count_ && in_.status().ok(); ++i) read_extension(heartbeat);
    return heartbeat;
  }

  Rumour read_rumour() {
    using namespace format;
    Rumour rumour;
    rumour.id = in_.id();
    in_.bytes(4);
    rumour.answered_unix_seconds = in_.number<uint32_t>();
    rumour.address.ip = in_.ip();
    rumour.address.port_of(transport_) = in_.number<uint16_t>();
    rumour.address.bus_port = in_.number<uint16_t>();
    const auto flags = in_.number<uint16_t>();
    if ((flags & kIsPrimary) != 0) rumour.role = Role::kPrimary;
    if ((flags & kIsReplica) != 0) rumour.role = Role::kReplica;
    if ((flags & kIsSuspected) != 0) rumour.health = Health::kSuspected;
    if ((flags & kHasFailed) != 0) rumour.health = Health::kFailed;
    rumour.lost_address = (flags & kLostAddress) != 0;
    rumour.address.port_of(other_than(transport_)) = in_.number<uint16_t>();
    in_.bytes(2);
    return rumour;
  }

  void read_extension(Heartbeat& heartbeat) {
    using namespace format;
    const size_t length = in_.number<uint32_t>();
    const auto type = in_.number<Extension>();
    in_.bytes(2);
    in_.require(length >= kExtensionHeadBytes && length % kExtensionAlignment == 0, kBadLength);
    const std::string_view bytes = in_.bytes(length - kExtensionHeadBytes);
    WireReader content(bytes);
    // A name that only other servers allow is no reason to shun its node.
    if (type == Extension::kHostname) {
      if (const auto name = content.text(bytes.size()); is_valid_hostname(name)) heartbeat.hostname = name;
    } else if (type == Extension::kHumanName) {
      if (const auto name = content.text(bytes.size()); is_valid_human_name(name))
        heartbeat.human_name = name;
    } else if (type == Extension::kForgottenNode) {
      heartbeat.forgotten.push_back({.id = content.id(), .seconds_left = content.number<uint64_t>()});
    } else if (type == Extension::kShardId) {
      heartbeat.shard_id = content.id();
    }
    in_.require(content.status().ok(), kBadId);
  }

  Publication read_publication() {
    const size_t channel_length = in_.number<uint32_t>();
    const size_t text_length = in_.number<uint32_t>();
    return {.channel = in_.bytes(channel_length), .text = in_.bytes(text_length)};
  }

  Update read_update() {
    const Epoch config_epoch = in_.counter();
    return {.owner = in_.id(), .config_epoch = config_epoch, .slots = in_.slots()};
  }

  WireReader in_;
  Transport transport_;
  size_t rumour_count_ = 0;
  size_t extension_count_ = 0;
};

}  // namespace

Result<size_t> message_length(std::string_view prefix) {
  WireReader in(prefix);
  in.require(in.bytes(format::kSignature.size()) == format::kSignature, kBadSignature);
  const size_t length = in.number<uint32_t>();
  in.require(length >= kHeaderBytes, kBadLength);
  if (!in.status().ok()) return in.status();
  return length;
}

Result<Message> decode(std::string_view bytes, Transport transport) {
  if (RK_TRY(message_length(bytes)) != bytes.size()) return kBadLength;
  return Decoder(bytes, transport).decode();
}

}  // namespace rk::cluster
