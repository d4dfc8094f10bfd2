// One level-triggered epoll set. Unlike asio's own reactor it only reports readiness, so all connections can
// read into one buffer, and a request costs no system call but its read and its write.
#pragma once

#include <cstdint>

namespace rk {

class Pollable {
 public:
  virtual void on_ready(uint32_t epoll_events) = 0;

 protected:
  ~Pollable() = default;
};

class Poller {
 public:
  Poller();
  Poller(const Poller&) = delete;
  ~Poller();

  int fd() const { return fd_; }

  // Closing the descriptor removes it. The target must live until the current call of poll is over.
  void add(int fd, uint32_t epoll_events, Pollable& target);
  void change(int fd, uint32_t epoll_events, Pollable& target);

  // Returns whether anything was ready.
  bool poll(int timeout_ms);

 private:
  int fd_;
};

}  // namespace rk
