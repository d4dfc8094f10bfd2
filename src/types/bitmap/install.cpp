#include "redkite/engine/engine.hpp"

namespace rk {

// Each is defined at the end of its file, after the rows.
void add_bitfield_commands(CommandTable& table);
void add_bitmap_commands(CommandTable& table);

void install_bitmaps(Engine& engine) {
  add_bitfield_commands(engine.commands);
  add_bitmap_commands(engine.commands);
}

}  // namespace rk
