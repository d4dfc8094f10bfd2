#pragma once

#include "redkite/config/own_settings.hpp"
#include "redkite/config/values.hpp"

namespace rk::compression {

struct CompressionSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  Setting<bool> enabled{
      owner, "compression", "yes", kLive,
      "Compresses values that have been idle for a minute, and any that would otherwise have "
      "to be evicted or refused."};
  Setting<bool> stress{owner, "compression-stress", "no", kAtStartup,
                       "For testing redkite: compresses every value at once, and retrains constantly."};
};

}  // namespace rk::compression
