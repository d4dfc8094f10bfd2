#include "redkite/engine/engine.hpp"

namespace rk {

// Each is defined at the end of its file, after the rows.
void add_set_algebra_commands(CommandTable& table);
void add_sorted_set_algebra_commands(CommandTable& table);

void install_set_algebra(Engine& engine) {
  add_set_algebra_commands(engine.commands);
  add_sorted_set_algebra_commands(engine.commands);
}

}  // namespace rk
