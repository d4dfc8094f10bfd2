#pragma once

namespace rk {

class Engine;

// Redis's replication protocol, as primary and as replica. Install it after `persistence`.
void install_replication(Engine& engine);

}  // namespace rk
