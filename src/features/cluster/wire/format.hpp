// The constants of the bus's format, for the encoder and the decoder.
#pragma once

#include "features/cluster/state/node.hpp"

namespace rk::cluster::format {

inline constexpr std::string_view kSignature = "RCmb";
inline constexpr uint16_t kVersion = 1;
inline constexpr size_t kIpBytes = kLongestIp + 1;
inline constexpr size_t kReservedHeaderBytes = 30;

enum NodeFlag : uint16_t {
  kIsPrimary = 1U << 0,
  kIsReplica = 1U << 1,
  kIsSuspected = 1U << 2,
  kHasFailed = 1U << 3,
  kIsSender = 1U << 4,
  kLostAddress = 1U << 6,
  kNeverFailsOver = 1U << 9,
};

enum MessageFlag : uint8_t {
  kWritesPaused = 1U << 0,
  kIsManual = 1U << 1,
  kKnowsExtensions = 1U << 2,
};

// Redis has more, such as the secret with which its nodes log in to each other. We pass over those.
enum class Extension : uint16_t { kHostname, kHumanName, kForgottenNode, kShardId };
inline constexpr size_t kExtensionHeadBytes = 8;
inline constexpr size_t kExtensionAlignment = 8;

constexpr Transport other_than(Transport transport) {
  return transport == Transport::kTls ? Transport::kPlain : Transport::kTls;
}

// A module's message starts with its ID (8 bytes), the length of its payload (4) and its type (1).
inline constexpr std::string_view kFenceReadingStart{"redkite:\0\0\0\x08\x01", 13};

}  // namespace rk::cluster::format
