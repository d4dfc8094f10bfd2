// The server's side of Dialer: asio resolves and connects, and the socket then becomes a Connection.
#pragma once

#include <functional>

namespace asio {
class io_context;
}

namespace rk {

class Connections;
class TlsSettings;

struct DialerDeps {
  asio::io_context& io;
  Connections& connections;
  const TlsSettings& tls;
  std::function<void()> serve;  // Runs a loop turn, after something that asio reported between turns.
};

void install_dialer(const DialerDeps& means);

}  // namespace rk
