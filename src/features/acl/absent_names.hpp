// Commands and categories of Redis, its bundled modules and Valkey that this server may lack. A file written
// for those may well name them. A rule about one is kept but has nothing to act on, whereas any other unknown
// name is an error: it may be a misspelling of something that the rule was meant to forbid.
#pragma once

#include <string_view>

#include "redkite/engine/command_table.hpp"

namespace rk {

// Both take a name that `commands` does not have, in any letter case.
bool is_absent_command(std::string_view name, CommandTable& commands);
bool is_absent_category(std::string_view name);

}  // namespace rk
