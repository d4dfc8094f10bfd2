#pragma once

namespace rk {

class Engine;

// Publish and subscribe, keyspace notifications and client-side caching. Install it after `admin`, to whose
// CLIENT it adds subcommands.
void install_pubsub(Engine& engine);

}  // namespace rk
