// The options that are not settings: --help, --version, --settings and --check. CLI11 stays behind this.
#pragma once

#include "redkite/config/startup.hpp"

namespace rk {

// Gives nothing unless the first argument is one of them. Throws ConfigError.
std::optional<Startup> read_own_options(int argc, const char* const* argv);

}  // namespace rk
