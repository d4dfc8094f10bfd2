// Messages as bytes, in version 1 of the bus's format. docs/architecture/cluster.md has the layout. Decoding
// takes any bytes: it reads nothing outside them, and gives only IDs, addresses and names that are valid.
#pragma once

#include "features/cluster/wire/message.hpp"
#include "redkite/base/status.hpp"

namespace rk::cluster {

inline constexpr size_t kHeaderBytes = 2256;
// The longest channel and text, together, that a message can carry.
inline constexpr size_t kLongestPublication = UINT32_MAX - kHeaderBytes - 8;

// A message starts with a signature and its length.
inline constexpr size_t kPrefixBytes = 8;
Result<size_t> message_length(std::string_view prefix);

// The body must be the one for the type.
std::string encode(const Message& message, Transport transport);
Result<Message> decode(std::string_view bytes, Transport transport);

}  // namespace rk::cluster
