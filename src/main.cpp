// Reads the command line, and then serves, checks files or prints a page.

#include <cstdio>
#include <exception>

#include <fmt/format.h>

#include "app/install.hpp"
#include "features/admin/command_info/reference.hpp"
#include "features/persistence/install.hpp"
#include "redkite/config/startup.hpp"
#include "redkite/engine/engine.hpp"
#include "server/process/process.hpp"
#include "storage/address_width.hpp"

namespace rk {
namespace {

void check(Config& config, const Startup& startup) {
  constexpr int64_t kMostDatabases = 4096;  // The files do not say how many their server had.
  config.databases.set(kMostDatabases);
  Engine engine(config, system_clock());
  install_everything(engine);
  const auto examine = startup.action == Startup::Action::kRepair ? repair_files : check_files;
  fmt::print("{}\n", examine(engine, startup.check_path));
}

void list_commands(Config& config) {
  Engine engine(config, system_clock());
  install_everything(engine);
  fmt::print("{}", commands_reference(engine.commands));
}

void run(int argc, char** argv) {
  require_narrow_addresses();
  Config config;
  const Startup startup = read_command_line(argc, argv, config);
  switch (startup.action) {
    case Startup::Action::kPrint:
      return fmt::print("{}", startup.text);
    case Startup::Action::kCheck:
    case Startup::Action::kRepair:
      return check(config, startup);
    case Startup::Action::kListCommands:
      return list_commands(config);
    case Startup::Action::kServe:
      return run_process(config, std::span(argv, argc), startup,
                         [](Engine& engine) { install_everything(engine); });
  }
}

}  // namespace
}  // namespace rk

int main(int argc, char** argv) {
  try {
    rk::run(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "redkite-server: {}\n", error.what());
    return 1;
  }
}
