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

  // Waits until something is ready, or until this time on the steady clock; with kNoWait, not at all.
  // Returns whether anything was ready.
  static constexpr int64_t kNoWait = 0;
  bool poll(int64_t until_ns);

 private:
  int fd_;
  // A timeout given to epoll_wait would set and cancel a kernel timer for each lone request. This one stays
  // set.
  int alarm_fd_;
  int64_t alarm_ns_ = kNoWait;
};

}  // namespace rk
