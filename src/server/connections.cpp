#include "server/connections.hpp"

#include <algorithm>

#include "redkite/base/log.hpp"
#include "redkite/config/config.hpp"

namespace rk {
namespace {

// Also how much of one client's pipeline runs before the next client's turn.
constexpr size_t kReadBufferBytes = size_t{64} * 1024;

// A refused TLS client can be told why only after its handshake, but maxclients no longer counts it.
constexpr int64_t kMsToHearRefusal = 1000;

// Calls `serve` for those in the list now. Those that join meanwhile stay for the next time.
void drain(std::vector<Connection*>& list, FunctionRef<void(Connection&)> serve) {
  const size_t count = list.size();
  for (size_t i = 0; i < count; ++i) serve(*list[i]);
  list.erase(list.begin(), list.begin() + static_cast<ptrdiff_t>(count));
}

bool may_time_out(const Session& session) {
  return session.kind == ClientClass::kNormal && !session.blocked && !session.postponed && !session.replays &&
         session.idle_timeout_exemptions == 0;
}

}  // namespace

Connections::Connections(Engine& engine)
    : engine_(engine),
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
  engine_.welcome(connection.session());
  connection.settle();  // A refused client must not hold its descriptor while a flood of others is accepted.
}

std::span<char> Connections::read_buffer() {
  while (depth_ >= read_buffers_.size())
    read_buffers_.push_back(std::make_unique_for_overwrite<char[]>(kReadBufferBytes));
  return {read_buffers_[depth_].get(), kReadBufferBytes};
}

bool Connections::turn(int64_t wait_until_ns) {
  const bool busy = poller_.poll(wait_until_ns);
  drain(resumable_, [](Connection& connection) { connection.resume(); });
  engine_.end_turn();
  settle_woken();
  remove_closed();
  return busy;
}

void Connections::close_all() {
  for (const auto& [connection, owned] : all_) connection->session().close(Session::Closing::kAfterOutput);
}

void Connections::serve_meanwhile() {
  ++depth_;
  engine_.journal.flush();
  poller_.poll(Poller::kNoWait);
  settle_woken();
  --depth_;
}

void Connections::settle_woken() {
  drain(woken_, [](Connection& connection) {
    connection.woken_ = false;
    connection.settle();
  });
}

void Connections::remove_closed() {
  drain(closed_, [this](Connection& connection) {
    if (connection.caller_ != nullptr) connection.caller_->on_gone();
    if (connection.woken_) std::erase(woken_, &connection);
    if (connection.resuming_) std::erase(resumable_, &connection);
    all_.erase(&connection);
  });
}

void Connections::check_clients() {
  const Config& config = engine_.config;
  // Also once a second when busy, or a trickle of small requests would keep a large buffer for ever.
  const bool idle = std::exchange(reads_at_last_check_, engine_.stats.reads) == engine_.stats.reads;
  if (idle || ++checks_ % *config.hz == 0) Buffer::drop_spares();
  if (const int64_t limit = config.maxmemory_clients->bytes(*config.maxmemory); limit > 0)
    evict_clients(limit);
  for (const auto& [connection, owned] : all_) {
    Session& session = connection->session();
    if (!session.output.empty()) session.enforce_output_limit();
    if (session.closing != Session::Closing::kNo && connection->in_handshake() &&
        engine_.now() - session.connected_at > kMsToHearRefusal)
      session.close();
    if (*config.timeout > 0 && connection->caller_ == nullptr && may_time_out(session) &&
        engine_.now() - session.last_active_at > *config.timeout * 1000) {
      log::verbose("Closing client {} at {}: it has been idle for too long", session.id,
                   session.peer.address);
      session.close();
    }
  }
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
