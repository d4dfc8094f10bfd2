// The directives of Redis 8.10 and Valkey 9.1 that redkite does not act on. Those that tune their internals
// are checked and remembered, because conf files and tools set them. Those that ask for a behaviour are
// refused.
#pragma once

#include <memory>

#include "redkite/config/setting.hpp"

namespace rk {

std::vector<std::unique_ptr<AnySetting>> declare_foreign_settings(Settings* owner);

// For `--sentinel`, and for the `sentinel` lines of a conf file.
inline constexpr std::string_view kNoSentinel =
    "redkite has no Sentinel mode. Run Redis's redis-sentinel or Valkey's valkey-sentinel instead: they can "
    "watch redkite servers and fail them over";

}  // namespace rk
