#include "app/install.hpp"

#include "app/families.hpp"
#include "features/acl/install.hpp"
#include "features/admin/install.hpp"
#include "features/persistence/install.hpp"
#include "features/pubsub/install.hpp"
#include "features/replication/install.hpp"
#include "features/scripting/install.hpp"

namespace rk {

// Each is defined at the end of its folder's commands.
using Install = void(Engine&);
Install install_bloom_filters;
Install install_cache;
Install install_locks;
Install install_throttle;

void install_everything(Engine& engine) {
  install_commands(engine);
  install_admin(engine);
  install_pubsub(engine);
  install_persistence(engine);
  install_locks(engine);
  install_cache(engine);
  install_bloom_filters(engine);
  install_throttle(engine);
  install_replication(engine);
#ifdef REDKITE_LUA
  install_scripting(engine);
#endif
  // These two stay last, since they name commands.
  install_acl(engine);
  rename_commands(engine);
}

}  // namespace rk
