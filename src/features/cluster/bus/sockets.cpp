#include "features/cluster/bus/sockets.hpp"

#include "features/acl/login.hpp"
#include "features/cluster/protocol/participant.hpp"
#include "redkite/base/address.hpp"
#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/session.hpp"

namespace rk::cluster {

// A connection that another node has opened.
class Sockets::Caller final : public Protocol {
 public:
  Caller(Sockets& sockets, LinkId link) : sockets_(sockets), link_(link) {}

  void on_bytes(std::string_view bytes) override { sockets_.received(link_, bytes); }
  void on_gone() override { sockets_.ended(link_); }

 private:
  Sockets& sockets_;
  LinkId link_;
};

void Sockets::listen(int port) {
  const Config& config = engine_.config;
  engine_.feature<ExtraPorts>().all.push_back({.name = "cluster",
                                               .setting = &config.tls_cluster,
                                               .number = [port] { return port; },
                                               .uses_tls = [&config] { return *config.tls_cluster; },
                                               .accept = [this](Session& wire) { return accept(wire); },
                                               .needs_certificate = true});
}

std::shared_ptr<Protocol> Sockets::accept(Session& wire) {
  const LinkId link = participant_.link_accepted(std::string(host_of(wire.peer.address)),
                                                 std::string(host_of(wire.peer.local_address)));
  sockets_[link].wire = &wire;
  // Whoever can speak on the bus can replace our data with their own.
  if (is_shut_out(engine_, wire.peer)) {
    if (!has_refused_)
      log::warning("Refusing a cluster link from {}, in protected mode. See `trusted-networks`",
                   wire.peer.address);
    has_refused_ = true;
    participant_.link_closed(link);
  }
  return std::make_shared<Caller>(*this, link);
}

void Sockets::dial(LinkId link, const NodeAddress& address) {
  DialEvents events{.connected = [this, link](Session& wire) { opened(link, wire); },
                    .received = [this, link](std::string_view bytes) { received(link, bytes); },
                    .ended = [this, link](std::string_view /*reason*/) { ended(link); }};
  sockets_[link].outgoing =
      engine_.feature<Dialer>().dial_bus(address.ip, address.bus_port, std::move(events));
}

void Sockets::send(LinkId link, std::string_view bytes) {
  Session& wire = *sockets_.at(link).wire;
  wire.output.buffer().append(bytes);
  wire.wake();
}

void Sockets::close(LinkId link) {
  const auto closed = sockets_.extract(link);
  if (closed && closed.mapped().wire != nullptr) closed.mapped().wire->close();
}

size_t Sockets::unsent_bytes(LinkId link) const {
  const Session* const wire = sockets_.at(link).wire;
  return wire != nullptr ? wire->output.size() : 0;
}

void Sockets::opened(LinkId link, Session& wire) {
  sockets_.at(link).wire = &wire;
  participant_.link_opened(link);
  after_event_();
}

void Sockets::received(LinkId link, std::string_view bytes) {
  if (!sockets_.contains(link)) return;
  participant_.receive(link, bytes);
  after_event_();
}

void Sockets::ended(LinkId link) {
  if (sockets_.erase(link) > 0) participant_.link_closed(link);
}

}  // namespace rk::cluster
