// Connections that do not speak RESP, and the ports that accept them. A feature adds its port as it is
// installed, and the server listens there on the `bind` addresses before Hooks::start.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rk {

class AnySetting;
class Engine;
class Session;

// Takes the dispatcher's place on one connection. That connection's session, its wire, is no client and is in
// no list. To send, append to the wire's `output` and call `wake`. Nothing times out: keep a Timer, and close
// the wire.
class Protocol {
 public:
  virtual ~Protocol() = default;

  // Under `tls-auth-clients-user`, the peer's certificate names this user. Comes before `on_open`.
  virtual void on_certificate(std::string_view /*user*/) {}
  // After the TLS handshake, if there is one.
  virtual void on_open(Session& /*wire*/) {}
  // The bytes die on return. Also called while a long command serves others.
  virtual void on_bytes(std::string_view bytes) = 0;
  virtual void on_failure(std::string_view /*reason*/) {}
  // The last call, just before the wire goes. It is left out when the server stops, where the wire still
  // outlives a Protocol that nothing else owns.
  virtual void on_gone() {}
};

struct ExtraPort {
  std::string name;                     // For INFO.
  const AnySetting* setting = nullptr;  // If CONFIG SET can move the port, the setting that does so.
  std::function<int64_t()> number;      // 0 means that the port is off.
  std::function<bool()> uses_tls;
  std::function<std::shared_ptr<Protocol>(Session& wire)> accept;
  bool needs_certificate = false;  // Over TLS, whatever `tls-auth-clients` says.
};

struct ExtraPorts {
  explicit ExtraPorts(Engine& /*engine*/) {}

  std::vector<ExtraPort> all;
};

}  // namespace rk
