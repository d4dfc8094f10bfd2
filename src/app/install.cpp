#include "redkite/app/install.hpp"

#include "redkite/commands/families.hpp"

namespace rk {

void install_everything(Engine& engine) { install_commands(engine); }

}  // namespace rk
