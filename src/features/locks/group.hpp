// Where locks, and the cache tickets that build on them, stand in COMMAND, ACL and INFO.
#pragma once

#include "redkite/engine/command_group.hpp"
#include "redkite/engine/info.hpp"

namespace rk {

inline constexpr Group kLockGroup{.name = "lock", .title = "Locks", .category = "lock"};
inline constexpr Group kCacheGroup{.name = "cache", .title = "Caching", .category = "string"};
inline constexpr Info::Section kLocksSection{"Locks"};

}  // namespace rk
