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

// Like CommandTable::resolve, but a command's own name wins over what clients call it.
inline CommandEntry* resolve_for_replay(CommandTable& commands, Argv argv) {
  CommandEntry* found = commands.find(argv[0]);
  if (found == nullptr || is_renamed(*found)) {
    CommandEntry* row = commands.find_row(argv[0]);
    if (row != nullptr && row->container == nullptr) found = row;
  }
  found = CommandTable::descend(found, argv);
  return found != nullptr ? found : commands.find_replay_only(argv);
}

}  // namespace rk
