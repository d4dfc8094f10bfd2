// The HTTP port, with the web console, /metrics and /healthz. docs/architecture/console.md has the design.

#include "features/console/http_connection.hpp"
#include "features/console/settings.hpp"

namespace rk {

void install_console(Engine& engine) {
  const Config& config = engine.config;
  const auto& port = config.of<HttpSettings>().port;
  engine.feature<ExtraPorts>().all.push_back({
      .name = "http",
      .setting = &port,
      .number = [&port] { return *port; },
      .uses_tls = [&config] { return serves_https(config); },
      .accept = [&engine](Session& wire) { return std::make_shared<console::HttpConnection>(engine, wire); },
  });
}

}  // namespace rk
