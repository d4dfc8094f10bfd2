// One level-triggered epoll set. Unlike asio's own reactor it only reports readiness, so all connections can
// read into one buffer, and a request costs no system call but its read and its write.
#pragma once

#include <cstdint>
#include <optional>
#include <system_error>

#include "redkite/base/memory/scratch.hpp"

namespace rk {

class Pollable {
 public:
  virtual void on_ready(uint32_t epoll_events) = 0;

 protected:
  ~Pollable() = default;
};

class Poller {
 public:
  // A descriptor's place in the set. Stop it before closing the descriptor: closing does not take a file out
  // of the set while any other process holds it. Once it has stopped, its target hears nothing more, not even
  // of an event that the running call of `poll` has fetched already.
  class Watch {
   public:
    Watch(Poller& poller, int fd, Pollable& target) : poller_(poller), fd_(fd), target_(target) {}
    Watch(const Watch&) = delete;
    ~Watch() { stop(); }

    // Enters the set if need be. After an error, nothing has changed.
    [[nodiscard]] std::error_code wait_for(uint32_t epoll_events) {
      return events_ == epoll_events ? std::error_code() : change(epoll_events);
    }
    void stop();
    uint32_t events() const { return events_.value_or(0); }

   private:
    std::error_code change(uint32_t epoll_events);

    Poller& poller_;
    int fd_;
    Pollable& target_;
    std::optional<uint32_t> events_;  // None while it is not in the set.
  };

  Poller();
  Poller(const Poller&) = delete;
  ~Poller();

  int fd() const { return fd_; }

  // Waits until something is ready, or until this time on the steady clock; with kNoWait, not at all.
  // Returns whether anything was ready.
  static constexpr int64_t kNoWait = 0;
  bool poll(int64_t until_ns);

 private:
  // An event names a descriptor and its generation, never an address, so a late one finds nobody.
  struct Slot {
    Pollable* target = nullptr;
    uint32_t generation = 0;
  };

  std::error_code control(int operation, int fd, uint32_t epoll_events);
  void set_alarm(int64_t at_ns);

  int fd_;
  // A timeout given to epoll_wait would set and cancel a kernel timer for each lone request. This one stays
  // set.
  int alarm_fd_;
  int64_t alarm_ns_ = kNoWait;
  memory::TransientVector<Slot> slots_;  // By descriptor.
};

}  // namespace rk
