#include "server/poller.hpp"

#include <array>
#include <cerrno>
#include <system_error>

#include <sys/epoll.h>
#include <unistd.h>

namespace rk {
namespace {

void control(int epoll_fd, int operation, int fd, uint32_t events, Pollable& target) {
  epoll_event event{.events = events, .data = {.ptr = &target}};
  if (epoll_ctl(epoll_fd, operation, fd, &event) != 0)
    throw std::system_error(errno, std::generic_category(), "epoll_ctl");
}

}  // namespace

Poller::Poller() : fd_(epoll_create1(EPOLL_CLOEXEC)) {
  if (fd_ < 0) throw std::system_error(errno, std::generic_category(), "epoll_create1");
}

Poller::~Poller() { close(fd_); }

void Poller::add(int fd, uint32_t epoll_events, Pollable& target) {
  control(fd_, EPOLL_CTL_ADD, fd, epoll_events, target);
}

void Poller::change(int fd, uint32_t epoll_events, Pollable& target) {
  control(fd_, EPOLL_CTL_MOD, fd, epoll_events, target);
}

bool Poller::poll(int timeout_ms) {
  std::array<epoll_event, 128> events;
  const int count = epoll_wait(fd_, events.data(), events.size(), timeout_ms);
  for (int i = 0; i < count; ++i) static_cast<Pollable*>(events[i].data.ptr)->on_ready(events[i].events);
  return count > 0;
}

}  // namespace rk
