#include "features/pubsub/install.hpp"

#include "features/pubsub/parts.hpp"

namespace rk {

void install_pubsub(Engine& engine) {
  install_channel_commands(engine);
  install_notifications(engine);
  install_tracking(engine);
}

}  // namespace rk
