// What a change is called in keyspace notifications. Declare events constexpr, in the file that uses them.
#pragma once

#include <cstdint>
#include <string_view>

#include "redkite/base/event_class.hpp"

namespace rk {

struct Event {
  std::string_view name;  // Empty if nothing is published.
  uint32_t event_class = 0;
  // Bookkeeping, such as a stream's pending list: saved and replicated, but WATCH, tracking and waiters
  // do not hear of it.
  bool quiet = false;
};

namespace event {

inline constexpr Event kNone{};
inline constexpr Event kQuiet{.quiet = true};
inline constexpr Event kDel{"del", kGenericEvents};
inline constexpr Event kExpire{"expire", kGenericEvents};
inline constexpr Event kPersist{"persist", kGenericEvents};
inline constexpr Event kSet{"set", kStringEvents};

}  // namespace event
}  // namespace rk
