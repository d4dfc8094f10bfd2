#include "server/net/poller.hpp"

#include <array>
#include <cerrno>

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "redkite/base/check.hpp"
#include "redkite/base/system_call.hpp"

namespace rk {

std::error_code Poller::Watch::change(uint32_t epoll_events) {
  const std::error_code error = poller_.control(events_ ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd_, epoll_events);
  if (error) return error;
  Slot& slot = poller_.slots_[fd_];
  RK_CHECK(slot.target == (events_ ? &target_ : nullptr));
  slot.target = &target_;
  events_ = epoll_events;
  return {};
}

void Poller::Watch::stop() {
  if (!events_) return;
  events_.reset();
  poller_.control(EPOLL_CTL_DEL, fd_, 0);  // Should it fail, the next generation still ignores the events.
  Slot& slot = poller_.slots_[fd_];
  slot.target = nullptr;
  ++slot.generation;
}

Poller::Poller()
    : fd_(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      alarm_fd_(checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd_create")) {
  if (const std::error_code error = control(EPOLL_CTL_ADD, alarm_fd_, EPOLLIN | EPOLLET))
    throw std::system_error(error, "epoll_ctl");
}

Poller::~Poller() {
  close(alarm_fd_);
  close(fd_);
}

std::error_code Poller::control(int operation, int fd, uint32_t epoll_events) {
  RK_CHECK(fd >= 0);
  if (fd >= std::ssize(slots_)) slots_.resize(fd + 1);
  const uint64_t name = uint64_t{slots_[fd].generation} << 32 | static_cast<uint32_t>(fd);
  epoll_event event{.events = epoll_events, .data = {.u64 = name}};
  if (epoll_ctl(fd_, operation, fd, &event) != 0) return {errno, std::generic_category()};
  return {};
}

void Poller::set_alarm(int64_t at_ns) {
  alarm_ns_ = at_ns;
  const itimerspec alarm{.it_value = {.tv_sec = at_ns / 1'000'000'000, .tv_nsec = at_ns % 1'000'000'000}};
  timerfd_settime(alarm_fd_, TFD_TIMER_ABSTIME, &alarm, nullptr);
}

bool Poller::poll(int64_t until_ns) {
  if (until_ns != kNoWait && until_ns != alarm_ns_) set_alarm(until_ns);
  std::array<epoll_event, 128> events;
  const int count = epoll_wait(fd_, events.data(), events.size(), until_ns == kNoWait ? 0 : -1);
  bool busy = false;
  for (int i = 0; i < count; ++i) {
    const uint64_t name = events[i].data.u64;
    const auto fd = static_cast<int>(name & UINT32_MAX);
    if (fd == alarm_fd_) {
      alarm_ns_ = kNoWait;
    } else if (const Slot slot = slots_[fd]; slot.generation == name >> 32) {
      slot.target->on_ready(events[i].events);
      busy = true;
    }
  }
  return busy;
}

}  // namespace rk
