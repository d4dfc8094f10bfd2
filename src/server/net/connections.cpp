#include "server/net/connections.hpp"

#include <algorithm>
#include <functional>

#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"

namespace rk {
namespace {

// Also how much of one client's pipeline runs before the next client's turn.
constexpr size_t kReadBufferBytes = size_t{64} * 1024;

// Calls `serve` for those in the list now. Those that join meanwhile stay for the next time.
void drain(Connections::List& list, auto serve) {
  const size_t count = list.size();
  for (size_t i = 0; i < count; ++i) std::invoke(serve, *list[i]);
  list.erase(list.begin(), list.begin() + static_cast<ptrdiff_t>(count));
}

class DepthScope {
 public:
  explicit DepthScope(size_t& depth) : depth_(depth) { ++depth_; }
  DepthScope(const DepthScope&) = delete;
  ~DepthScope() { --depth_; }

 private:
  size_t& depth_;
};

}  // namespace

Connections::Connections(Engine& engine)
    : engine_(engine),
      lone_requests_(engine.keyspace),
      on_serve_meanwhile_(engine.hooks.serve_meanwhile, [this] { serve_meanwhile(); }),
      on_tick_(engine.hooks.tick, [this] { check_clients(); }) {}

Connection& Connections::add(Peer peer, std::unique_ptr<TlsStream> tls) {
  auto owned = std::make_unique<Connection>(*this, std::move(peer), std::move(tls));
  Connection& connection = *owned;
  all_.emplace(&connection, std::move(owned));
  return connection;
}

void Connections::accept(Peer peer, std::unique_ptr<TlsStream> tls) {
  Connection& connection = add(std::move(peer), std::move(tls));
  engine_.register_session(connection.session());
  connection.flush();  // A refused client must not hold its descriptor while a flood of others is accepted.
}

std::span<char> Connections::read_buffer() {
  while (depth_ >= read_buffers_.size()) read_buffers_.emplace_back(kReadBufferBytes);
  return read_buffers_[depth_];
}

bool Connections::turn(int64_t wait_until_ns) {
  drain(resumable_, &Connection::resume);
  const bool busy = poller_.poll(wait_until_ns);
  lone_requests_.run_all();
  engine_.end_turn();
  flush_woken();
  remove_closed();
  return busy;
}

void Connections::close_all() {
  for (const auto& [connection, owned] : all_) connection->session().close(Session::Closing::kAfterOutput);
}

void Connections::serve_meanwhile() {
  const DepthScope deeper(depth_);
  engine_.journal.flush();
  lone_requests_.run_all();
  poller_.poll(Poller::kNoWait);
  flush_woken();
}

void Connections::flush_woken() {
  // Those who asked go first: a publisher can then send its next messages while its subscribers are served.
  drain(asking_, &Connection::end_turn);
  drain(woken_, &Connection::end_turn);
}

void Connections::forget_plans_for(Connection& connection) {
  std::erase(asking_, &connection);
  std::erase(woken_, &connection);
  std::erase(resumable_, &connection);
}

void Connections::remove_closed() {
  drain(closed_, [this](Connection& connection) {
    connection.leave();
    all_.erase(&connection);
  });
}

void Connections::check_clients() {
  const Config& config = engine_.config;
  // Also once a second when busy, or a trickle of small requests would keep a large buffer for ever.
  const bool idle = reads_at_last_check_ == engine_.stats.reads;
  reads_at_last_check_ = engine_.stats.reads;
  if (idle || ++checks_ % *config.hz == 0) Buffer::drop_spares();
  if (const int64_t limit = config.maxmemory_clients->bytes(*config.maxmemory); limit > 0)
    evict_clients(limit);
  for (const auto& [connection, owned] : all_) connection->check_timeouts();
}

void Connections::evict_clients(size_t limit_bytes) {
  std::vector<Session*> sessions;
  size_t total = 0;
  for (const auto& [id, session] : engine_.sessions()) {
    if (session->no_evict || session->replays || session->kind == ClientClass::kReplica) continue;
    total += session->buffer_bytes();
    sessions.push_back(session);
  }
  if (total <= limit_bytes) return;
  std::ranges::sort(sessions, std::greater(), &Session::buffer_bytes);
  for (auto largest = sessions.begin(); total > limit_bytes; ++largest) {
    log::notice("Closing client {} at {}: clients' buffers are over maxmemory-clients", (*largest)->id,
                (*largest)->peer.address);
    total -= (*largest)->buffer_bytes();
    ++engine_.stats.evicted_clients;
    (*largest)->close();
  }
}

}  // namespace rk
