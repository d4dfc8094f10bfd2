// The console's lists of keys. SCAN and LOCK.LIST name every key, whatever the user's key patterns are, and
// asking for the TYPE of each would count towards the hit rate. So their page is filtered and described here.
#pragma once

#include "features/console/routes.hpp"

namespace rk::console {

// Runs the request's commands, of which the last must answer as SCAN does. The response is the first error,
// or else [cursor, [[key, type, TTL in ms], ...]] for the keys that the user may read. A lock's type is
// "lock".
Job list_keys(const Visit& visit);

}  // namespace rk::console
