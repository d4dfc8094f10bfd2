// The commands that only look at locks.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk {

Status lock_info(Call& call);
Status lock_list(Call& call);

}  // namespace rk
