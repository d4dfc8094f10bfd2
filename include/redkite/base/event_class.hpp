// The bits of `notify-keyspace-events`: which changes are announced, and on which channels.
#pragma once

#include <cstdint>

namespace rk {

enum EventClass : uint32_t {
  kGenericEvents = 1U << 0,             // g
  kStringEvents = 1U << 1,              // $
  kListEvents = 1U << 2,                // l
  kSetEvents = 1U << 3,                 // s
  kHashEvents = 1U << 4,                // h
  kSortedSetEvents = 1U << 5,           // z
  kExpiredEvents = 1U << 6,             // x
  kEvictedEvents = 1U << 7,             // e
  kStreamEvents = 1U << 8,              // t
  kModuleEvents = 1U << 9,              // d
  kArrayEvents = 1U << 10,              // a
  kDataEvents = (1U << 11) - 1,         // A: all of the above
  kNewKeyEvents = 1U << 11,             // n
  kKeyMissEvents = 1U << 12,            // m
  kOverwrittenEvents = 1U << 13,        // o
  kTypeChangedEvents = 1U << 14,        // c
  kKeyspaceChannel = 1U << 16,          // K
  kKeyeventChannel = 1U << 17,          // E
  kSubkeyspaceChannel = 1U << 18,       // S
  kSubkeyeventChannel = 1U << 19,       // T
  kSubkeyspaceItemChannel = 1U << 20,   // I
  kSubkeyspaceEventChannel = 1U << 21,  // V
};

}  // namespace rk
