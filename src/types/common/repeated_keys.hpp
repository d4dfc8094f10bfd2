#pragma once

#include "redkite/engine/call.hpp"

namespace rk {

// For a command that reads each of its keys whole. Naming one large value over and over would let a short
// request stall the server.
Status refuse_absurd_repeats(Call& call, Argv keys);

}  // namespace rk
