// Reads the command line, and the conf files that it names, into a Config.
#pragma once

#include <stdexcept>

#include "redkite/config/config.hpp"

namespace rk {

// One line that names the file, the line and the cause.
struct ConfigError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Startup {
  enum class Action { kServe, kPrint, kListCommands, kCheck, kRepair };

  Action action = Action::kServe;
  std::string text;        // For kPrint: the help, version or settings reference. Print it and exit.
  std::string check_path;  // For kCheck and kRepair: the RDB file or AOF.
  Words notes;             // For kServe: lines for the log, once it is open.
  Words warnings;          // Likewise.
};

// `[redis.conf] [-] [--name value ...]`, where `-` reads standard input. Throws ConfigError.
// The `dir` setting changes the working directory as soon as it is read.
Startup read_command_line(int argc, const char* const* argv, Config& config);

}  // namespace rk
