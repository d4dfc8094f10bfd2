// Adds the rows of all of this folder's commands to the table.

#include "redkite/engine/command_table.hpp"

namespace rk {
namespace stream {

// Each is defined at the end of its file, after the rows.
using AddRows = void(CommandTable&);
AddRows add_append_commands;
AddRows add_entry_commands;
AddRows add_group_commands;
AddRows add_idempotency_commands;
AddRows add_info_commands;
AddRows add_pending_commands;
AddRows add_read_commands;

}  // namespace stream

void add_stream_commands(CommandTable& table) {
  stream::add_append_commands(table);
  stream::add_idempotency_commands(table);
  stream::add_entry_commands(table);
  stream::add_group_commands(table);
  stream::add_info_commands(table);
  stream::add_pending_commands(table);
  stream::add_read_commands(table);
}

}  // namespace rk
