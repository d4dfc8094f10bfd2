#include "redkite/base/version.hpp"

namespace rk {

std::string_view redkite_version() { return REDKITE_VERSION; }

}  // namespace rk
