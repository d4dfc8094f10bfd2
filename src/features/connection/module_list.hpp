// The modules that are built in, as HELLO and MODULE LIST give them.
#pragma once

#include "redkite/engine/command_table.hpp"
#include "redkite/resp/reply.hpp"

namespace rk {

inline Ok write_module_list(Reply& reply, const CommandTable& commands) {
  reply.array(commands.modules().size());
  for (const Module* module : commands.modules()) {
    reply.map(4);
    reply.field("name", module->name);
    reply.field("ver", module->version);
    reply.field("path", "");
    reply.bulk("args");
    reply.array(0);
  }
  return kOk;
}

}  // namespace rk
