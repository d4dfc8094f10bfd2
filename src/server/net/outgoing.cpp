#include "server/net/outgoing.hpp"

#include <deque>

#include <asio/io_context.hpp>
#include <asio/post.hpp>

#include "redkite/config/config.hpp"
#include "redkite/engine/dialer.hpp"
#include "server/net/connections.hpp"
#include "server/net/tcp_peer.hpp"
#include "server/tls/tls_settings.hpp"

namespace rk {
namespace {

using asio::ip::tcp;

// Kept alive first by asio's handlers and then by its connection, so an event may safely abandon it.
class Attempt final : public Protocol, public std::enable_shared_from_this<Attempt> {
 public:
  Attempt(DialerDeps means, const Setting<bool>& uses_tls, DialEvents events)
      : means_(std::move(means)),
        engine_(means_.connections.engine()),
        uses_tls_(uses_tls),
        events_(std::move(events)),
        resolver_(means_.io),
        socket_(means_.io) {}

  void start(const std::string& host, int port) {
    const std::string service = std::to_string(port);
    const auto try_all = [self = shared_from_this()](std::error_code error, const auto& found) {
      self->untried_.assign(found.begin(), found.end());
      self->try_next(error);
    };
    try {
      resolver_.async_resolve(host, service, tcp::resolver::numeric_service, try_all);
    } catch (const std::system_error&) {
      // The resolver could not start its thread, so the loop has to wait for the answer.
      std::error_code error;
      const auto found = resolver_.resolve(host, service, tcp::resolver::numeric_service, error);
      asio::post(socket_.get_executor(), [try_all, error, found] { try_all(error, found); });
    }
  }

  void abandon() {
    over_ = true;
    resolver_.cancel();
    close_socket(socket_);
    if (session_ != nullptr) std::exchange(session_, nullptr)->close();
  }

  void on_open(Session& session) override {
    if (!over_) events_.connected(session);
  }
  void on_bytes(std::string_view bytes) override {
    if (!over_) events_.received(bytes);
  }
  void on_failure(std::string_view reason) override {
    if (failure_.empty()) failure_ = reason;
  }
  void on_gone() override {
    session_ = nullptr;
    if (over_) return;
    over_ = true;
    events_.ended(failure_.empty() ? "closed on our side" : failure_);
  }

 private:
  void try_next(std::error_code last_error) {
    if (over_) return;
    while (!untried_.empty()) {
      const tcp::endpoint remote = untried_.front();
      untried_.pop_front();
      try {
        return connect(remote);
      } catch (const std::system_error& error) {
        last_error = error.code();
      }
    }
    engine_.read_clock();
    on_failure(last_error.message());
    on_gone();
    means_.serve();
  }

  void connect(const tcp::endpoint& remote) {
    close_socket(socket_);
    socket_.open(remote.protocol());
    socket_.non_blocking(true);
    if (const std::string& source = *engine_.config.bind_source_addr; !source.empty())
      socket_.bind({asio::ip::make_address(source), 0});
    socket_.async_connect(remote, [self = shared_from_this(), remote](std::error_code error) {
      if (error || self->over_) return self->try_next(error);
      self->hand_over(remote);
    });
  }

  void hand_over(const tcp::endpoint& remote) {
    const Config& config = engine_.config;
    engine_.read_clock();
    set_tcp_options(socket_.native_handle(), static_cast<int>(*config.tcp_keepalive));
    Connection& connection =
        means_.connections.add(tcp_peer(socket_.release(), remote),
                               *uses_tls_ ? means_.tls.new_stream(TlsStream::Role::kClient) : nullptr);
    session_ = &connection.session();
    connection.give_to(shared_from_this());
    means_.serve();
  }

  DialerDeps means_;
  Engine& engine_;
  const Setting<bool>& uses_tls_;
  DialEvents events_;
  tcp::resolver resolver_;
  tcp::socket socket_;
  std::deque<tcp::endpoint> untried_;
  Session* session_ = nullptr;
  std::string failure_;
  bool over_ = false;
};

// Weak, because features outlive the server.
class Handle final : public Outgoing {
 public:
  explicit Handle(std::weak_ptr<Attempt> attempt) : attempt_(std::move(attempt)) {}
  ~Handle() override {
    if (const auto attempt = attempt_.lock()) attempt->abandon();
  }

 private:
  std::weak_ptr<Attempt> attempt_;
};

Dialer::Dial dial_with(const DialerDeps& means, const Setting<bool>& uses_tls) {
  return [means, &uses_tls](const std::string& host, int port, DialEvents events) {
    const auto attempt = std::make_shared<Attempt>(means, uses_tls, std::move(events));
    attempt->start(host, port);
    return std::make_unique<Handle>(attempt);
  };
}

}  // namespace

void install_dialer(const DialerDeps& means) {
  Engine& engine = means.connections.engine();
  engine.feature<Dialer>().dial = dial_with(means, engine.config.tls_replication);
  engine.feature<Dialer>().dial_bus = dial_with(means, engine.config.tls_cluster);
}

}  // namespace rk
