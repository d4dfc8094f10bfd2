#include "redkite/config/config.hpp"

namespace rk {

Config::Config() = default;

Config::~Config() = default;

}  // namespace rk
