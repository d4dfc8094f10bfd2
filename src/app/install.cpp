#include "redkite/app/install.hpp"

#include "redkite/admin/install.hpp"
#include "redkite/commands/families.hpp"
#include "redkite/pubsub/install.hpp"

namespace rk {

void install_everything(Engine& engine) {
  install_commands(engine);
  install_admin(engine);
  install_pubsub(engine);
}

}  // namespace rk
