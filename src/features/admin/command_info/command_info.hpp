// One command's row in the shape of COMMAND INFO.
#pragma once

#include "redkite/engine/renaming.hpp"
#include "redkite/resp/reply.hpp"

namespace rk {

void write_command_info(Reply& reply, const CommandTable& table, const CommandEntry& command);
void write_key_use(Reply& reply, uint16_t use);

// Whether clients can call it: rename-command may have removed it, or its container.
inline bool is_offered(const CommandEntry& command) { return !top_row(command).typed_name.empty(); }

// By a name such as "config|get"; or null.
inline const CommandEntry* find_offered(CommandTable& table, std::string_view name) {
  const size_t bar = name.find('|');
  if (bar == std::string_view::npos) return table.find(name);
  const CommandEntry* found = table.resolve(std::array{name.substr(0, bar), name.substr(bar + 1)});
  return found != nullptr && found->container != nullptr ? found : nullptr;
}

}  // namespace rk
