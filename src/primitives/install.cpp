#include "redkite/primitives/install.hpp"

#include "primitives/parts.hpp"

namespace rk {

void install_primitives(Engine& engine) {
  install_locks(engine);
  install_cache(engine);
  install_bloom_filters(engine);
  install_throttle(engine);
}

}  // namespace rk
