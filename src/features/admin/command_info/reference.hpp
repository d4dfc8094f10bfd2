#pragma once

#include <string>

namespace rk {

class CommandTable;

// Every command, as the Markdown of docs/commands.md.
std::string commands_reference(CommandTable& table);

}  // namespace rk
