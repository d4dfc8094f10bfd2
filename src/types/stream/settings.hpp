// The settings of streams.
#pragma once

#include "redkite/config/config.hpp"
#include "types/stream/idempotency.hpp"

namespace rk {

struct StreamSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  // clang-format off
  Setting<Bytes> node_max_bytes{owner, "stream-node-max-bytes", "4096", kLive,
      "Most bytes in a block of a stream; 0 means no limit."};
  Setting<int64_t> node_max_entries{owner, "stream-node-max-entries", "100", kLive,
      "Most entries in a block of a stream; 0 means no limit."};
  Setting<int64_t> idmp_duration{owner, "stream-idmp-duration", "100", kLive,
      "Seconds for which a stream remembers an idempotent message's ID.", between(1, 86400)};
  Setting<int64_t> idmp_maxsize{owner, "stream-idmp-maxsize", "100", kLive,
      "How many such IDs a stream remembers per producer.", between(1, 10000)};
  // clang-format on

  IdempotencyLimits idempotency_limits() const { return {*idmp_duration, *idmp_maxsize}; }
};

}  // namespace rk
