#pragma once

namespace rk {

class Engine;

// The setting `ttl-jitter`.
void install_ttl_jitter(Engine& engine);

}  // namespace rk
