#pragma once

namespace rk {

// In a session's state, this says that its SCAN is no first step to deleting keys, so it voids no cache
// tickets.
struct Onlooker {};

}  // namespace rk
