#include "redkite/base/check.hpp"

#include <cstdlib>

#include "redkite/base/log.hpp"

namespace rk {

void check_failed(const char* condition, const char* file, int line) {
  log::warning("This is a bug in redkite, please report it. At {}:{} this did not hold: {}", file, line,
               condition);
  std::abort();
}

}  // namespace rk
