#include "redkite/engine/engine.hpp"

namespace rk {

// Each is defined at the end of its file, after the rows.
void add_database_commands(CommandTable& table);
void add_expiry_commands(CommandTable& table);
void add_key_commands(CommandTable& table);
void add_slot_replay_commands(CommandTable& table);

void install_key_commands(Engine& engine) {
  add_database_commands(engine.commands);
  add_expiry_commands(engine.commands);
  add_key_commands(engine.commands);
  add_slot_replay_commands(engine.commands);
}

}  // namespace rk
