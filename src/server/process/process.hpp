// A server process from start to exit: detaching, the log, limits, the pid file and the service manager.
#pragma once

#include <span>

#include "redkite/config/startup.hpp"

namespace rk {

class Engine;

// Call it before any thread exists. Serves until told to stop, then ends the process without running the
// features' destructors, so each must finish its files in Hooks::before_shutdown. Throws on a bad start.
// `arguments` is main's argv, which the process's title overwrites.
void run_process(Config& config, std::span<char*> arguments, const Startup& startup,
                 void (*install_features)(Engine&));

}  // namespace rk
