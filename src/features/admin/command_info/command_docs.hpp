// One command's row in the shape of COMMAND DOCS, from which redis-cli takes its help and hints.
#pragma once

#include "redkite/engine/command_table.hpp"
#include "redkite/resp/reply.hpp"

namespace rk {

// Writes a name and its value, for a map.
void write_command_docs(Reply& reply, const CommandEntry& command);

}  // namespace rk
