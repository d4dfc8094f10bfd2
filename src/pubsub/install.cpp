#include "redkite/pubsub/install.hpp"

#include "pubsub/parts.hpp"

namespace rk {

void install_pubsub(Engine& engine) {
  install_channel_commands(engine);
  install_notifications(engine);
  install_tracking(engine);
}

}  // namespace rk
