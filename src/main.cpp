#include <csignal>
#include <cstdio>
#include <exception>

#include <sys/resource.h>

#include "redkite/admin/reference.hpp"
#include "redkite/app/install.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/version.hpp"
#include "redkite/config/startup.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/persistence/install.hpp"
#include "redkite/server/server.hpp"

namespace rk {
namespace {

void allow_all_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

int check(Config& config, const std::string& path) {
  constexpr int64_t kMostDatabases = 4096;  // The files do not say how many their server had.
  config.databases.set(kMostDatabases);
  Engine engine(config, system_clock());
  install_everything(engine);
  fmt::print("{}\n", check_files(engine, path));
  return 0;
}

int run(int argc, char** argv) {
  Config config;
  const Startup startup = read_command_line(argc, argv, config);
  if (startup.action == Startup::Action::kPrint) {
    fmt::print("{}", startup.text);
    return 0;
  }
  if (startup.action == Startup::Action::kCheck) return check(config, startup.check_path);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then acts as a full disk.
  allow_all_descriptors();
  log::set_level(static_cast<log::Level>(*config.loglevel));

  Engine engine(config, system_clock());
  install_everything(engine);
  if (startup.action == Startup::Action::kListCommands) {
    fmt::print("{}", commands_reference(engine.commands));
    return 0;
  }
  Server server(engine);
  for (const std::string& note : startup.notes) log::notice("{}", note);
  log::notice("redkite {} is listening on port {}", redkite_version(), *config.port);
  server.run();
  return 0;
}

}  // namespace
}  // namespace rk

int main(int argc, char** argv) {
  try {
    return rk::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "redkite-server: {}\n", error.what());
    return 1;
  }
}
