#include "redkite/engine/engine.hpp"

namespace rk {

// Each is defined at the end of its file, after the rows.
void add_geo_commands(CommandTable& table);
void add_geo_search_commands(CommandTable& table);

void install_geo(Engine& engine) {
  add_geo_commands(engine.commands);
  add_geo_search_commands(engine.commands);
}

}  // namespace rk
