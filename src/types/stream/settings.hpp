// The settings of streams.
#pragma once

#include "redkite/config/config.hpp"

namespace rk {

struct StreamSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  // clang-format off
  Setting<Bytes> node_max_bytes{owner, "stream-node-max-bytes", "4096", kLive,
      "Most bytes in a block of a stream; 0 means no limit."};
  Setting<int64_t> node_max_entries{owner, "stream-node-max-entries", "100", kLive,
      "Most entries in a block of a stream; 0 means no limit."};
  // clang-format on
};

}  // namespace rk
