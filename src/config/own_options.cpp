#include "config/own_options.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/format.h>

#include "config/reference.hpp"
#include "redkite/base/version.hpp"

namespace rk {
namespace {

constexpr const char* kServingHelp = R"(To serve: redkite-server [redis.conf] [--name value ...] [-]
  Any directive of redis.conf can be given as --name value, and wins over the file.
  A first or last - reads directives from standard input.

Examples:
  redkite-server --port 7000 --maxmemory 1gb --maxmemory-policy allkeys-lru
  redkite-server /etc/redis/redis.conf --daemonize no)";

Startup print(std::string text) { return {.action = Startup::Action::kPrint, .text = std::move(text)}; }

}  // namespace

std::optional<Startup> read_own_options(int argc, const char* const* argv) {
  CLI::App app("A Redis-compatible in-memory cache server.", "redkite-server");
  app.footer(kServingHelp);
  // Tools parse Redis's words here. The zeros are what Redis prints when it does not know its commit.
  app.set_version_flag(
      "-v,--version",
      fmt::format("Redis server v={} sha=00000000:0 malloc=redkite bits={} build=0 redkite={}", kRedisVersion,
                  8 * sizeof(void*), redkite_version()),
      "Print the version and exit");
  const CLI::Option* settings =
      app.add_flag("--settings")->description("Print every setting, as Markdown, and exit");
  const CLI::Option* commands =
      app.add_flag("--commands")->description("Print every command, as Markdown, and exit");
  Startup check{.action = Startup::Action::kCheck};
  CLI::Option* checked =
      app.add_option("--check", check.check_path, "Verify an RDB file, AOF file or AOF folder and exit")
          ->type_name("PATH");
  const CLI::Option* repair =
      app.add_flag("--repair")
          ->needs(checked)
          ->description("With --check: drop all from the first fault on, and keep the original");

  const std::string first = argc > 1 ? argv[1] : "";
  if (!first.starts_with('-') || !app.get_option_no_throw(first.substr(0, first.find('=')))) return {};
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return print(app.help());
  } catch (const CLI::CallForVersion&) {
    return print(app.version() + '\n');
  } catch (const CLI::ParseError& error) {
    throw ConfigError(fmt::format("command line: {}", error.what()));
  }
  if (*repair) check.action = Startup::Action::kRepair;
  if (*commands) return Startup{.action = Startup::Action::kListCommands};
  return *settings ? print(settings_reference()) : check;
}

}  // namespace rk
