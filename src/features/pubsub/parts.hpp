// What install_pubsub is made of.
#pragma once

namespace rk {

class Engine;

void install_channel_commands(Engine& engine);
void install_notifications(Engine& engine);
void install_tracking(Engine& engine);

}  // namespace rk
