#include "server/process/process.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>

#include <fmt/os.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <syslog.h>
#include <unistd.h>

#include "features/persistence/durability.hpp"
#include "redkite/base/log.hpp"
#include "redkite/base/version.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/ports.hpp"
#include "server/process/background.hpp"
#include "server/process/cgroup.hpp"
#include "server/process/supervisor.hpp"
#include "server/process/title.hpp"
#include "server/server.hpp"

namespace rk {
namespace {

// For listeners, data files, the log and the link to a primary.
constexpr int64_t kOwnDescriptors = 32;

void open_log(const Config& config) {
  static constexpr std::array kFacilities{LOG_USER,   LOG_LOCAL0, LOG_LOCAL1, LOG_LOCAL2, LOG_LOCAL3,
                                          LOG_LOCAL4, LOG_LOCAL5, LOG_LOCAL6, LOG_LOCAL7};
  const auto set_level = [&config]() -> SettingError {
    log::set_level(static_cast<log::Level>(*config.loglevel));
    return std::nullopt;
  };
  set_level();
  config.loglevel.on_change(set_level);
  if (!config.logfile->empty()) log::send_to_file(std::filesystem::absolute(*config.logfile));
  if (*config.syslog_enabled)
    log::copy_to_syslog(*config.syslog_ident, kFacilities[static_cast<size_t>(*config.syslog_facility)]);
}

// Takes all the descriptors that the process may have.
int64_t most_clients_possible() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  return sysconf(_SC_OPEN_MAX) - kOwnDescriptors;
}

void fit_maxclients(Config& config) {
  const int64_t possible = most_clients_possible();
  if (possible < 1)
    throw std::runtime_error(
        fmt::format("The limit on open files (ulimit -n) must be over {}", kOwnDescriptors));
  if (possible < *config.maxclients) {
    log::warning("Lowering maxclients to {}: {} clients need a limit on open files (ulimit -n) of {}",
                 possible, *config.maxclients, *config.maxclients + kOwnDescriptors);
    config.maxclients.set(possible);
  }
  config.maxclients.on_change([&config]() -> SettingError {
    const int64_t most = most_clients_possible();
    if (*config.maxclients <= most) return std::nullopt;
    return fmt::format(
        "The operating system is not able to handle the specified number of clients, try with {}", most);
  });
}

void fit_maxmemory(Config& config) {
  const auto explain = [&config] {
    if (const auto line = config.maxmemory.explain()) log::notice("{}", *line);
  };
  config.maxmemory.heed_cgroup([] { return cgroup_limit_bytes(); });
  explain();
  config.maxmemory.on_change(explain);
}

// As in Redis, one that cannot be written does not stop the start: distributions' files name paths under
// /run.
class PidFile {
 public:
  explicit PidFile(const std::string& path) {
    if (path.empty()) return;
    try {
      file_ = fmt::file(path, fmt::file::WRONLY | fmt::file::CREATE);
      if (flock(file_.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        log::warning("Not writing pidfile {}: it names another server that is running", path);
        return;
      }
      std::ignore = ftruncate(file_.descriptor(), 0);  // It may be /dev/null.
      const std::string text = fmt::format("{}\n", getpid());
      file_.write(text.data(), text.size());
      path_ = std::filesystem::absolute(path);
    } catch (const std::system_error& error) {
      log::warning("Cannot write pidfile {}: {}", path, error.code().message());
    }
  }
  PidFile(const PidFile&) = delete;
  ~PidFile() {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path_, ignored)) std::filesystem::remove(path_, ignored);
  }

 private:
  fmt::file file_;  // Locked for as long as this process runs.
  std::filesystem::path path_;
};

// Test harnesses wait for lines that start as Redis's do.
void log_ready(Engine& engine) {
  const Config& config = engine.config;
  constexpr std::string_view kReady = "Ready to accept connections";
  if (*config.port != 0) log::notice("{} tcp {}", kReady, *config.port);
  if (!config.unixsocket->empty()) log::notice("{} unix {}", kReady, *config.unixsocket);
  if (*config.tls_port != 0) log::notice("{} tls {}", kReady, *config.tls_port);
  for (const ExtraPort& port : engine.feature<ExtraPorts>().all) {
    if (port.number() != 0) log::notice("Serving {} on port {}", port.name, port.number());
  }
}

void serve(Engine& engine, Supervised manager, Background& background) {
  Server server(engine);
  // Only now, so that a second server on the same port leaves the first one's file alone.
  const PidFile pid_file(*engine.config.pidfile);
  const Subscription<&Durability::started> on_started(engine.feature<Durability>().started, [&] {
    log_ready(engine);
    background.report_ready();
  });
  const Supervisor supervisor(engine, manager);
  server.run();
}

// Freeing gigabytes key by key takes seconds that the kernel does not need. The leak checker does need it.
void exit_without_freeing() {
#ifndef __SANITIZE_ADDRESS__
  std::_Exit(EXIT_SUCCESS);
#endif
}

}  // namespace

void run_process(Config& config, std::span<char*> arguments, const Startup& startup,
                 void (*install_features)(Engine&)) {
  // A lost terminal ends nothing, and a file size limit acts as a full disk.
  for (const int number : {SIGHUP, SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  ProcessTitle title(config, arguments);  // NOLINT(misc-const-correctness): CONFIG SET updates it.
  Background background;
  open_log(config);
  try {
    const Supervised manager = find_service_manager(*config.supervised);
    if (*config.daemonize && manager == Supervised::kNo) {
      if (config.pidfile->empty()) config.pidfile.set("/var/run/redis.pid");
      background.detach();
    }
    log::notice("redkite {} is starting, with {}", redkite_version(),
                config.file.empty() ? "no conf file" : config.file);
    for (const std::string& note : startup.notes) log::notice("{}", note);
    for (const std::string& warning : startup.warnings) log::warning("{}", warning);
    fit_maxclients(config);
    fit_maxmemory(config);

    Engine engine(config, system_clock());
    install_features(engine);
    serve(engine, manager, background);
    log::notice("Stopped");
    exit_without_freeing();
  } catch (const std::exception& error) {
    if (!config.logfile->empty() || *config.syslog_enabled) log::warning("{}", error.what());
    throw;
  }
}

}  // namespace rk
