// All clients' connections, and the order in which a loop turn serves them.
#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "redkite/engine/engine.hpp"
#include "server/net/connection.hpp"
#include "server/net/lone_requests.hpp"

namespace rk {

class Connections {
 public:
  using List = memory::TransientVector<Connection*>;

  explicit Connections(Engine& engine);

  Engine& engine() { return engine_; }
  Poller& poller() { return poller_; }

  // `tls` is null for a plain connection. Only `accept` makes it a client.
  Connection& add(Peer peer, std::unique_ptr<TlsStream> tls);
  void accept(Peer peer, std::unique_ptr<TlsStream> tls);

  // Serves input that had to wait, then the ready sockets, ends the engine's turn, and sends what waited for
  // that. Returns whether any socket was ready. With waiting input, it must not be told to wait.
  bool turn(int64_t wait_until_ns);
  bool has_waiting_input() const { return !resumable_.empty(); }

  // Runs no further command, though replies that are due may still leave in this turn.
  void close_all();

  // For Connection.
  std::span<char> read_buffer();
  LoneRequests& lone_requests() { return lone_requests_; }
  // Whether a long command is serving other clients meanwhile.
  bool is_nested() const { return depth_ > 0; }
  void answer_later(Connection& connection) { asking_.push_back(&connection); }
  void flush_later(Connection& connection) { woken_.push_back(&connection); }
  void resume_later(Connection& connection) { resumable_.push_back(&connection); }
  void remove_later(Connection& connection) { closed_.push_back(&connection); }
  void forget_plans_for(Connection& connection);

 private:
  void serve_meanwhile();
  void flush_woken();
  void remove_closed();
  void check_clients();
  void evict_clients(size_t limit_bytes);

  Engine& engine_;
  Poller poller_;
  std::vector<memory::TransientVector<char>> read_buffers_;  // One for each level of serve_meanwhile.
  size_t depth_ = 0;
  LoneRequests lone_requests_;
  List asking_;  // Woken by their own input.
  List woken_;
  List resumable_;
  List closed_;
  std::unordered_map<Connection*, std::unique_ptr<Connection>> all_;
  uint64_t reads_at_last_check_ = 0;
  int64_t checks_ = 0;
  Subscription<&Hooks::serve_meanwhile> on_serve_meanwhile_;
  Subscription<&Hooks::tick> on_tick_;
};

}  // namespace rk
