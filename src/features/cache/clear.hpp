// CACHE.CLEAR. The handler deletes one slice of the database and blocks its client, and a timer runs it again
// for the next. So every slice is authorized, timed and replicated as a command.
#pragma once

#include "redkite/engine/call.hpp"

namespace rk {

Status cache_clear(Call& call);

}  // namespace rk
