#include "server/net/poller.hpp"

#include <array>
#include <utility>

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "redkite/base/system_call.hpp"

namespace rk {
namespace {

void control(int epoll_fd, int operation, int fd, uint32_t events, Pollable* target) {
  epoll_event event{.events = events, .data = {.ptr = target}};
  checked(epoll_ctl(epoll_fd, operation, fd, &event), "epoll_ctl");
}

}  // namespace

Poller::Poller()
    : fd_(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      alarm_fd_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")) {
  control(fd_, EPOLL_CTL_ADD, alarm_fd_, EPOLLIN | EPOLLET, nullptr);
}

Poller::~Poller() {
  close(alarm_fd_);
  close(fd_);
}

void Poller::add(int fd, uint32_t epoll_events, Pollable& target) {
  control(fd_, EPOLL_CTL_ADD, fd, epoll_events, &target);
}

void Poller::change(int fd, uint32_t epoll_events, Pollable& target) {
  control(fd_, EPOLL_CTL_MOD, fd, epoll_events, &target);
}

bool Poller::poll(int64_t until_ns) {
  if (until_ns != kNoWait && std::exchange(alarm_ns_, until_ns) != until_ns) {
    const itimerspec alarm{
        .it_value = {.tv_sec = until_ns / 1'000'000'000, .tv_nsec = until_ns % 1'000'000'000}};
    timerfd_settime(alarm_fd_, TFD_TIMER_ABSTIME, &alarm, nullptr);
  }
  std::array<epoll_event, 128> events;
  const int count = epoll_wait(fd_, events.data(), events.size(), until_ns == kNoWait ? 0 : -1);
  bool busy = false;
  for (int i = 0; i < count; ++i) {
    if (auto* target = static_cast<Pollable*>(events[i].data.ptr)) {
      target->on_ready(events[i].events);
      busy = true;
    } else {
      alarm_ns_ = kNoWait;
    }
  }
  return busy;
}

}  // namespace rk
