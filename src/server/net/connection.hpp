// One socket, plain or TLS: moves bytes between it and its session.
#pragma once

#include <memory>
#include <span>

#include "redkite/engine/ports.hpp"
#include "redkite/engine/session.hpp"
#include "server/net/poller.hpp"
#include "server/tls/tls_stream.hpp"

namespace rk {

class Connections;

class Connection final : public Pollable, public Link {
 public:
  // Takes over peer.fd, which does not block. The first flush puts it in the poller's set.
  Connection(Connections& owner, Peer peer, std::unique_ptr<TlsStream> tls);
  ~Connection();

  Session& session() { return session_; }
  void give_to(std::shared_ptr<Protocol> protocol);

  void on_ready(uint32_t epoll_events) override;
  void wake() override;
  size_t send_directly(Buffer& output, std::string_view bytes) override;

  // For LoneRequests.
  void run_received(std::string_view bytes);
  // Runs input that had to wait.
  void resume();
  // Sends what it may, then closes the socket or chooses what to wait for.
  void flush();
  // The flush that `wake` asked for.
  void end_turn();
  void check_timeouts();
  // The last call before destruction.
  void leave();

 private:
  void receive();
  void hear_of_hang_up(uint32_t epoll_events);
  void end_input();
  void run(std::string_view bytes);
  void plan_reply();
  void resume_if_able();
  void send_output();
  size_t send(std::span<const std::string_view> pieces, int flags = 0);
  bool wants_input() const;
  void choose_events();
  void fail(std::string_view reason);
  void hang_up();

  bool in_handshake() const { return tls_ != nullptr && tls_->state() == TlsStream::State::kHandshake; }
  void decrypt(std::string_view bytes);
  void end_handshake();
  void encrypt_output();
  void send_records();

  Connections& owner_;
  Engine& engine_;
  Session session_;
  std::unique_ptr<TlsStream> tls_;
  std::shared_ptr<Protocol> protocol_;  // Null if it speaks RESP.
  int fd_;
  Poller::Watch watch_;
  memory::TransientBytes own_bytes_;
  bool stalled_ = false;  // Its input may hold whole requests.
  bool socket_full_ = false;
  bool peer_finished_ = false;  // It will send no more, though some of what it has sent may be unread.
  bool input_ended_ = false;    // All of that has been read.
  bool woken_ = false;
  bool resuming_ = false;
};

}  // namespace rk
