#pragma once

#include <algorithm>

#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk {

// The longest string that this call may build. What a log or a primary holds was allowed when it was made.
inline uint64_t longest_string(const Call& call) {
  return call.session().replays ? INT32_MAX : std::min<int64_t>(*call.config().proto_max_bulk_len, INT32_MAX);
}

}  // namespace rk
