#pragma once

#include "redkite/config/config.hpp"

namespace rk {

struct HttpSettings : OwnSettings {
  using OwnSettings::OwnSettings;

  Setting<int64_t> port{owner,
                        "http-port",
                        "0",
                        kLive,
                        "Port of the web console, `/metrics` and `/healthz`; 0 means none.",
                        between(0, 65535)};
  Setting<Words> hosts{owner, "http-hosts", "", kManyWords,
                       "Further host names by which browsers and scrapers may reach `http-port`."};
};

// A server that offers TLS never takes a password over plain HTTP.
inline bool serves_https(const Config& config) { return *config.tls_port != 0; }

}  // namespace rk
