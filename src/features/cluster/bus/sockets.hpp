// The protocol's links as the server's connections, which may use TLS.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "features/cluster/protocol/context.hpp"
#include "redkite/engine/dialer.hpp"
#include "redkite/engine/ports.hpp"

namespace rk::cluster {

class Participant;

class Sockets final : public Network {
 public:
  // `after_event` is called whenever the participant has been told something.
  Sockets(Engine& engine, Participant& participant, std::function<void()> after_event)
      : engine_(engine), participant_(participant), after_event_(std::move(after_event)) {}

  // Only before the server starts.
  void listen(int port);

  void dial(LinkId link, const NodeAddress& address) override;
  void send(LinkId link, std::string_view bytes) override;
  void close(LinkId link) override;
  size_t unsent_bytes(LinkId link) const override;

 private:
  class Caller;
  struct Socket {
    Session* wire = nullptr;  // Null while it is being dialled.
    std::unique_ptr<Outgoing> outgoing;
  };

  std::shared_ptr<Protocol> accept(Session& wire);
  void opened(LinkId link, Session& wire);
  void received(LinkId link, std::string_view bytes);
  void ended(LinkId link);

  Engine& engine_;
  Participant& participant_;
  std::function<void()> after_event_;
  std::map<LinkId, Socket> sockets_;
  bool has_refused_ = false;  // Nodes dial ten times a second, so the log hears only of the first.
};

}  // namespace rk::cluster
