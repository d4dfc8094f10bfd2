#pragma once

namespace rk {

class Engine;

void install_locks(Engine& engine);
void install_cache(Engine& engine);
void install_bloom_filters(Engine& engine);
void install_throttle(Engine& engine);

}  // namespace rk
