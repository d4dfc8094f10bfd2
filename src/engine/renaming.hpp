// `rename-command` is for clients only. The journal gives a command its own name and a replay finds it by
// that name, so that logs and replicas work whatever either side has renamed.
#pragma once

#include "redkite/engine/command_table.hpp"

namespace rk {

// The row that a command's first word names.
inline const CommandEntry& top_row(const CommandEntry& command) {
  return command.container != nullptr ? *command.container : command;
}

inline bool is_renamed(const CommandEntry& command) {
  return top_row(command).typed_name != top_row(command).name;
}

}  // namespace rk
