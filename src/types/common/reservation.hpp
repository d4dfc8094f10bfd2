// The limit on memory that a short request reserves, as for a new sketch.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk {

// The size past which such a value is neither made nor grown. What a primary has allowed is held to no
// setting.
size_t most_reserved_bytes(const Call& call);

}  // namespace rk
