#include "redkite/config/config.hpp"

#include "config/foreign.hpp"

namespace rk {

Config::Config() : foreign_(declare_foreign_settings(this)) {}

Config::~Config() = default;

}  // namespace rk
