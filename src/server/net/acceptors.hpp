// The sockets that clients connect to, kept in step with the settings.
#pragma once

#include <memory>
#include <vector>

#include "redkite/config/values.hpp"
#include "redkite/engine/engine.hpp"

namespace asio {
class io_context;
}

namespace rk {

class Connections;
class TlsSettings;
struct ExtraPort;

class Acceptors {
 public:
  // Throws if an address cannot be used.
  Acceptors(asio::io_context& io, Connections& connections, const TlsSettings& tls);
  ~Acceptors();

 private:
  class Socket;

  SettingError open_tcp();
  SettingError open_port(int64_t port, const TlsSettings* tls, const ExtraPort* extra = nullptr);
  SettingError open_extra_port(const ExtraPort& extra);
  void open_unix();
  void describe(Info& info) const;

  asio::io_context& io_;
  Connections& connections_;
  const TlsSettings& tls_;
  const std::vector<ExtraPort>& extra_ports_;
  std::vector<std::unique_ptr<Socket>> tcp_;
  std::unique_ptr<Socket> unix_;
  Subscription<&Hooks::info> on_info_;
};

}  // namespace rk
