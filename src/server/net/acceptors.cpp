#include "server/net/acceptors.hpp"

#include <algorithm>

#include <asio/basic_socket_acceptor.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/local/stream_protocol.hpp>
#include <grp.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "redkite/base/log.hpp"
#include "redkite/base/system_call.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/info.hpp"
#include "server/net/connections.hpp"
#include "server/net/tcp_peer.hpp"
#include "server/tls/tls_settings.hpp"

namespace rk {
namespace {

using asio::ip::tcp;
using AnyStream = asio::generic::stream_protocol;

constexpr int kAcceptsPerTurn = 256;
constexpr int64_t kMsBeforeAcceptingAgain = 100;

bool means_unavailable(const std::error_code& error) {
  return error.value() == EADDRNOTAVAIL || error.value() == EAFNOSUPPORT || error.value() == EPROTONOSUPPORT;
}

}  // namespace

class Acceptors::Socket final : public Pollable {
 public:
  Socket(asio::io_context& io, Connections& connections, const AnyStream::endpoint& endpoint,
         const TlsSettings* tls = nullptr, const ExtraPort* extra = nullptr)
      : connections_(connections),
        tls_(tls),
        extra_(extra),
        config_(connections.engine().config),
        acceptor_(io, endpoint.protocol()),
        is_unix_(endpoint.protocol().family() == AF_UNIX),
        watch_(connections.poller(), acceptor_.native_handle(), *this),
        pause_(connections.engine().scheduler, [this] { resume(); }) {
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    if (endpoint.protocol().family() == AF_INET6) acceptor_.set_option(asio::ip::v6_only(true));
    if (!is_unix_) apply_tcp_options();
    acceptor_.bind(endpoint);
    acceptor_.listen(static_cast<int>(*config_.tcp_backlog));
    acceptor_.non_blocking(true);
    if (const std::error_code error = watch_.wait_for(EPOLLIN)) throw std::system_error(error);
  }

  ~Socket() {
    watch_.stop();
    close_socket(acceptor_);
  }

  bool speaks_resp() const { return extra_ == nullptr; }

  void apply_tcp_options() {
    set_tcp_options(acceptor_.native_handle(), static_cast<int>(*config_.tcp_keepalive));
  }

  // Not asio's accept, which would put each client in asio's epoll set.
  void on_ready(uint32_t /*epoll_events*/) override {
    for (int count = 0; count < kAcceptsPerTurn; ++count) {
      tcp::endpoint remote;
      socklen_t size = remote.capacity();
      const int fd = accept4(acceptor_.native_handle(), remote.data(), &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (fd < 0) return back_off(errno);
      starved_ = false;
      hand_over(is_unix_ ? unix_peer(fd) : tcp_peer(fd, remote));
    }
  }

 private:
  std::unique_ptr<TlsStream> new_stream() const {
    if (tls_ == nullptr) return nullptr;
    const bool is_strict = extra_ != nullptr && extra_->needs_certificate;
    return is_strict ? tls_->new_strict_stream() : tls_->new_stream(TlsStream::Role::kServer);
  }

  void hand_over(Peer peer) {
    auto stream = new_stream();
    if (extra_ == nullptr) return connections_.accept(std::move(peer), std::move(stream));
    Connection& connection = connections_.add(std::move(peer), std::move(stream));
    connection.give_to(extra_->accept(connection.session()));
    connection.flush();
  }

  Peer unix_peer(int fd) const {
    const std::string address = *config_.unixsocket + ":0";
    return {.address = address, .local_address = address, .fd = fd, .is_unix = true};
  }

  // Without descriptors the socket stays ready, and would spin the loop.
  void back_off(int error) {
    if (error != EMFILE && error != ENFILE && error != ENOBUFS && error != ENOMEM) return;
    if (!starved_) log::warning("Cannot accept clients for now: {}", std::strerror(error));
    starved_ = true;
    watch_.stop();
    pause_.start(kMsBeforeAcceptingAgain);
  }

  void resume() {
    if (watch_.wait_for(EPOLLIN)) pause_.start(kMsBeforeAcceptingAgain);
  }

  Connections& connections_;
  const TlsSettings* tls_;
  const ExtraPort* extra_;  // Null on a port that speaks RESP.
  const Config& config_;
  asio::basic_socket_acceptor<AnyStream> acceptor_;
  bool is_unix_;
  bool starved_ = false;
  Poller::Watch watch_;
  Timer pause_;
};

Acceptors::Acceptors(asio::io_context& io, Connections& connections, const TlsSettings& tls)
    : io_(io),
      connections_(connections),
      tls_(tls),
      extra_ports_(connections.engine().feature<ExtraPorts>().all),
      on_info_(connections.engine().hooks.info, [this](Info& info) { describe(info); }) {
  const Config& config = connections.engine().config;
  if (const SettingError error = open_tcp()) throw std::runtime_error(*error);
  if (!config.unixsocket->empty()) open_unix();
  if (unix_ == nullptr && std::ranges::none_of(tcp_, &Socket::speaks_resp))
    throw std::runtime_error("Nothing to listen on: set port, tls-port or unixsocket");
  const auto move_port = [this] {
    const SettingError error = open_tcp();
    return error ? "Unable to listen on this port. " + *error : error;
  };
  config.port.on_change(move_port);
  config.tls_port.on_change(move_port);
  for (const ExtraPort& extra : extra_ports_) {
    if (extra.setting != nullptr) extra.setting->on_change(move_port);
  }
  config.tcp_keepalive.on_change([this] {
    for (const auto& socket : tcp_) socket->apply_tcp_options();
  });
  config.bind.on_change([this] { return open_tcp(); });
}

Acceptors::~Acceptors() {
  if (unix_ != nullptr) unlink(connections_.engine().config.unixsocket->c_str());
}

SettingError Acceptors::open_tcp() {
  const Config& config = connections_.engine().config;
  tcp_.clear();
  if (SettingError error = open_port(*config.port, nullptr)) return error;
  for (const ExtraPort& extra : extra_ports_) {
    if (SettingError error = open_extra_port(extra)) return error;
  }
  // One CONFIG SET may move `port` first, before TLS is set up for the `tls-port` that it also gives.
  return tls_.serves() ? open_port(*config.tls_port, &tls_) : std::nullopt;
}

SettingError Acceptors::open_extra_port(const ExtraPort& extra) {
  if (!extra.uses_tls()) return open_port(extra.number(), nullptr, &extra);
  return tls_.serves() ? open_port(extra.number(), &tls_, &extra) : std::nullopt;
}

SettingError Acceptors::open_port(int64_t port, const TlsSettings* tls, const ExtraPort* extra) {
  if (port == 0) return std::nullopt;
  for (const BindAddress& address : *connections_.engine().config.bind) {
    try {
      const tcp family = address.host.find(':') == std::string::npos ? tcp::v4() : tcp::v6();
      const tcp::endpoint endpoint =
          *tcp::resolver(io_)
               .resolve(family, address.host, std::to_string(port), tcp::resolver::passive)
               .begin();
      tcp_.push_back(std::make_unique<Socket>(io_, connections_, endpoint, tls, extra));
      log::verbose("Listening on {}", text_of(endpoint));
    } catch (const std::system_error& error) {
      if (address.optional && means_unavailable(error.code())) continue;
      return fmt::format("Cannot listen on {} port {}: {}", address.host, port, error.code().message());
    }
  }
  return std::nullopt;
}

void Acceptors::describe(Info& info) const {
  const Config& config = connections_.engine().config;
  std::string binds;
  for (const BindAddress& address : *config.bind) binds += ",bind=" + address.written;
  if (*config.port != 0)
    info.add(Info::kServer, "listener0", fmt::format("name=tcp{},port={}", binds, *config.port));
  if (unix_ != nullptr) info.add(Info::kServer, "listener1", "name=unix,bind=" + *config.unixsocket);
  if (*config.tls_port != 0)
    info.add(Info::kServer, "listener2", fmt::format("name=tls{},port={}", binds, *config.tls_port));
  int index = 3;
  for (const ExtraPort& extra : extra_ports_) {
    if (extra.number() == 0) continue;
    info.add(Info::kServer, fmt::format("listener{}", index++),
             fmt::format("name={}{},port={}", extra.name, binds, extra.number()));
  }
}

void Acceptors::open_unix() {
  const Config& config = connections_.engine().config;
  const char* path = config.unixsocket->c_str();
  try {
    // What a killed server left behind; but never somebody's file.
    if (struct stat old{}; lstat(path, &old) == 0 && S_ISSOCK(old.st_mode)) unlink(path);
    unix_ = std::make_unique<Socket>(io_, connections_, asio::local::stream_protocol::endpoint(path));
    if (*config.unixsocketperm != 0) checked(chmod(path, *config.unixsocketperm));
    if (config.unixsocketgroup->empty()) return;
    const group* owners = getgrnam(config.unixsocketgroup->c_str());
    if (owners == nullptr)
      throw std::runtime_error("unixsocketgroup: there is no group " + *config.unixsocketgroup);
    checked(chown(path, -1, owners->gr_gid));
  } catch (const std::system_error& error) {
    throw std::runtime_error(fmt::format("Cannot listen on {}: {}", path, error.code().message()));
  }
}

}  // namespace rk
