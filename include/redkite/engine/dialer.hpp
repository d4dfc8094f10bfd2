// Outgoing connections, for replication: `engine.feature<Dialer>().dial(host, port, events)`. They follow
// `bind-source-addr` and `tls-replication`. The server fills in `dial` before Hooks::start; a test may put
// its own there. Nothing here times out: keep a Timer, and drop the Outgoing.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace rk {

class Engine;
class Session;

// These are called within a loop turn, never from inside `dial`, and each may drop the Outgoing.
struct DialEvents {
  // To send, append to the session's `output` and call `wake`. The session is no client, and in no list,
  // until you set `replays` and pass it to Engine::register_session.
  std::function<void(Session&)> connected;
  // Instead of the dispatcher. The bytes die on return. Also called while a long command serves others.
  std::function<void(std::string_view bytes)> received;
  // Once, if connecting failed or the session has closed. The session dies on return.
  std::function<void(std::string_view reason)> ended;
};

// Dropping it stops the attempt or closes the session, and no event follows. Forget the session then.
class Outgoing {
 public:
  virtual ~Outgoing() = default;
};

struct Dialer {
  explicit Dialer(Engine& /*engine*/) {}

  using Dial = std::function<std::unique_ptr<Outgoing>(const std::string& host, int port, DialEvents events)>;
  Dial dial;
  Dial dial_bus;  // For the cluster bus: it follows `tls-cluster` instead.
};

}  // namespace rk
