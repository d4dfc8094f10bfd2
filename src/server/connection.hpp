// One client's socket: moves bytes between it and the client's session.
#pragma once

#include <span>

#include "redkite/engine/session.hpp"
#include "server/poller.hpp"

struct iovec;

namespace rk {

class Connections;

class Connection final : public Pollable, public Link {
 public:
  // Takes over peer.fd, which does not block.
  Connection(Connections& owner, Peer peer);
  ~Connection();

  Session& session() { return session_; }

  void on_ready(uint32_t epoll_events) override;
  void wake() override;
  size_t send_directly(Buffer& output, std::string_view bytes) override;

  // Runs input that had to wait.
  void resume();
  // Sends what it may, then closes the socket or chooses what to wait for.
  void settle();

 private:
  friend Connections;

  void receive();
  void run(std::string_view bytes);
  size_t send(std::span<iovec> parts);
  void wait_for(uint32_t epoll_events);

  Connections& owner_;
  Engine& engine_;
  Session session_;
  int fd_;
  uint32_t awaited_events_;
  bool stalled_ = false;  // Its input may hold whole requests.
  bool socket_full_ = false;
  bool input_ended_ = false;
  bool woken_ = false;
  bool resuming_ = false;
};

}  // namespace rk
