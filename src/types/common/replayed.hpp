#pragma once

#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

// Whether the command comes from the AOF or a primary.
inline bool is_replayed(const Call& call) { return call.session().replays; }

}  // namespace rk
