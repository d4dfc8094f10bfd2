// A server process from start to exit: detaching, the log, limits, the pid file and the service manager.
#pragma once

#include "redkite/config/values.hpp"

namespace rk {

class Engine;
struct Config;

// Call it before any thread exists. Serves until told to stop, then ends the process without running the
// features' destructors, so each must finish its files in Hooks::before_shutdown. Throws on a bad start.
void run_process(Config& config, const Words& log_notes, void (*install_features)(Engine&));

}  // namespace rk
