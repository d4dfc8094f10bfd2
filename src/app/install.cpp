#include "redkite/app/install.hpp"

#include "redkite/acl/install.hpp"
#include "redkite/admin/install.hpp"
#include "redkite/commands/families.hpp"
#include "redkite/persistence/install.hpp"
#include "redkite/primitives/install.hpp"
#include "redkite/pubsub/install.hpp"
#include "redkite/replication/install.hpp"
#include "redkite/scripting/install.hpp"

namespace rk {

void install_everything(Engine& engine) {
  install_commands(engine);
  install_admin(engine);
  install_pubsub(engine);
  install_persistence(engine);
  install_primitives(engine);
  install_replication(engine);
#ifdef REDKITE_LUA
  install_scripting(engine);
#endif
  // These two stay last, since they name commands.
  install_acl(engine);
  rename_commands(engine);
}

}  // namespace rk
