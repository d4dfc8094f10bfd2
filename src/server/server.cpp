#include "server/server.hpp"

#include <algorithm>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>

#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"
#include "server/net/acceptors.hpp"
#include "server/net/connections.hpp"
#include "server/net/outgoing.hpp"
#include "server/tls/migrate_cipher.hpp"
#include "server/tls/tls_settings.hpp"

namespace rk {
namespace {

// While clients keep us busy we wait on their epoll set directly, since waiting through asio would double the
// system calls of a lone request. This is how often asio gets the thread back regardless.
constexpr int64_t kLongestStayNs = 20'000'000;

}  // namespace

class Server::Loop {
 public:
  explicit Loop(Engine& engine)
      : engine_(engine),
        connections_(engine),
        tls_(engine.config),
        acceptors_(io_, connections_, tls_),
        on_stop_(engine.hooks.stop, [this] { stop(); }) {
    sockets_.assign(dup(connections_.poller().fd()));
    install_dialer({io_, connections_, tls_, [this] { serve(); }});
    install_migrate_cipher(engine, tls_);
    await_signal();
  }

  void run() {
    engine_.hooks.start();
    serve();
    io_.run();
  }

 private:
  // The data is saved, so a write later in this turn would be acknowledged and lost.
  void stop() {
    connections_.close_all();
    io_.stop();
  }

  int64_t next_work_ns() const {
    return connections_.has_waiting_input() ? Poller::kNoWait : engine_.scheduler.next_due_ns();
  }

  void serve() {
    int64_t now_ns = engine_.clock.steady_ns();
    const int64_t leave_at_ns = now_ns + kLongestStayNs;
    for (int64_t until_ns = Poller::kNoWait; now_ns < leave_at_ns && !io_.stopped();) {
      const bool busy = connections_.turn(until_ns);
      now_ns = engine_.clock.steady_ns();
      until_ns = next_work_ns() <= now_ns ? Poller::kNoWait : std::min(next_work_ns(), leave_at_ns);
      if (!busy && until_ns != Poller::kNoWait) break;
    }
    await_work();
  }

  void await_work() {
    timer_.expires_at(std::chrono::steady_clock::time_point(std::chrono::nanoseconds(next_work_ns())));
    timer_.async_wait([this](std::error_code cancelled) {
      if (!cancelled) serve();
    });
    if (awaiting_sockets_) return;
    awaiting_sockets_ = true;
    sockets_.async_wait(asio::posix::stream_descriptor::wait_read, [this](std::error_code) {
      awaiting_sockets_ = false;
      serve();
    });
  }

  void await_signal() {
    signals_.async_wait([this](std::error_code, int number) {
      const Config& config = engine_.config;
      log::notice("Stopping on {}", number == SIGINT ? "SIGINT" : "SIGTERM");
      const Status stopped =
          engine_.shut_down(number == SIGINT ? *config.shutdown_on_sigint : *config.shutdown_on_sigterm);
      if (!stopped.ok()) log::warning("Not stopping: {}", stopped.error().text);
      await_signal();
    });
  }

  Engine& engine_;
  asio::io_context io_{1};
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  asio::steady_timer timer_{io_};
  asio::posix::stream_descriptor sockets_{io_};
  bool awaiting_sockets_ = false;
  Connections connections_;
  TlsSettings tls_;
  Acceptors acceptors_;
  Subscription<&Hooks::stop> on_stop_;
};

Server::Server(Engine& engine) : loop_(std::make_unique<Loop>(engine)) {}

Server::~Server() = default;

void Server::run() { loop_->run(); }

}  // namespace rk
