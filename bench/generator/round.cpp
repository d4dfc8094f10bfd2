#include "round.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <sys/epoll.h>
#include <unistd.h>

namespace rk::bench {
namespace {

constexpr int kPatienceMs = 10'000;
constexpr int kSettleMs = 1;
constexpr size_t kReadBytes = 256 << 10;
// What libevent reads at a time, and so memtier_benchmark. A window that is read whole would not slide.
constexpr size_t kSlidingReadBytes = 4096;

}  // namespace

Round::Epoll::Epoll() : fd(check(epoll_create1(0), "epoll_create1")) {}
Round::Epoll::~Epoll() { ::close(fd); }

Round::Round(const Requests& requests, Crowd crowd, Address address)
    : requests_(requests),
      crowd_(std::move(crowd)),
      address_(std::move(address)),
      buffer_(crowd_.window == 0 ? kReadBytes : kSlidingReadBytes) {
  const std::string greeting = encode(crowd_.greeting);
  const std::string subscribe = encode("SUBSCRIBE " + crowd_.channel);
  for (size_t i = 0; i < crowd_.connections; ++i) {
    greet(clients_.emplace_back(), greeting);
    if (busy_ == 100) wait_until_idle();  // Stay within the server's listen backlog.
  }
  for (size_t i = 0; i < crowd_.subscribers; ++i) greet(clients_.emplace_back(), subscribe);
  wait_until_idle();
  if (outcome_.replies.errors != 0) throw std::runtime_error(outcome_.replies.first_error);
  for (size_t i = 0; i < crowd_.subscribers; ++i) {
    Client& client = clients_[crowd_.connections + i];
    client.subscriber = true;
    if (crowd_.retry) client.listens_for = &clients_[i];
  }
  poll(kSettleMs);
}

Outcome Round::run(size_t first_job, double seconds, const std::atomic<bool>& stop) {
  using std::chrono::duration;
  outcome_ = {};
  next_job_ = requests_.repeats() ? first_job : 0;
  stop_ = &stop;
  const auto start = Clock::now();
  deadline_ = start + std::chrono::duration_cast<Clock::duration>(duration<double>(seconds));
  for (size_t i = 0; i < crowd_.connections; ++i) {
    clients_[i].started = Clock::now();
    crowd_.window == 0 ? start_job(clients_[i]) : slide(clients_[i]);
  }
  wait_until_idle();
  outcome_.seconds = duration<double>(Clock::now() - start).count();

  if (const Tally& replies = outcome_.replies; failed()) {
    throw std::runtime_error(fmt::format("{} ({} error replies)", replies.first_error, replies.errors));
  }

  // Subscribers get their last messages, and the server goes to sleep, which updates its CPU clock.
  while (poll(kSettleMs)) {
  }
  const auto p99 = latencies_us_.begin() + latencies_us_.size() * 99 / 100;
  std::ranges::nth_element(latencies_us_, p99);
  outcome_.p99_us = *p99;
  outcome_.slowest_us = *std::max_element(p99, latencies_us_.end());
  return outcome_;
}

void Round::connect(Client& client) {
  client.socket.reset();
  client.socket = std::make_unique<Socket>(address_);
  watch(client, EPOLL_CTL_ADD);
}

void Round::watch(Client& client, int operation) const {
  epoll_event event{.events = client.awaits_room ? EPOLLIN | EPOLLOUT : EPOLLIN, .data = {.ptr = &client}};
  check(epoll_ctl(epoll_.fd, operation, client.socket->fd(), &event), "epoll_ctl");
}

void Round::greet(Client& client, std::string_view command) {
  connect(client);
  ++busy_;
  client.counter.expect(1);
  client.unsent = command;
  flush(client);
}

void Round::start_job(Client& client) {
  const auto jobs = requests_.jobs();
  if (!requests_.repeats() && next_job_ == jobs.size()) return;
  if (crowd_.reconnect) connect(client);
  ++busy_;
  client.job = &jobs[next_job_++ % jobs.size()];
  client.step = client.job->first_step;
  send_step(client);
}

void Round::send_step(Client& client) {
  const Step& step = requests_.step(client.step);
  client.parked = client.heard = false;
  client.counter.expect(step.commands);
  client.unsent = requests_.bytes(step);
  flush(client);
}

void Round::flush(Client& client) {
  client.unsent.remove_prefix(client.socket->send(client.unsent));
  if (client.awaits_room != client.unsent.empty()) return;
  client.awaits_room = !client.unsent.empty();
  watch(client, EPOLL_CTL_MOD);
}

void Round::receive(Client& client) {
  const size_t size = client.socket->receive(buffer_);
  if (size == 0) return;
  const uint64_t nulls_before = outcome_.replies.nulls;
  client.counter.feed({buffer_.data(), size}, outcome_.replies);
  if (client.listens_for != nullptr) wake(*client.listens_for);
  if (!client.in_window.empty()) return slide(client);
  if (client.subscriber || !client.counter.done()) return;
  if (client.job == nullptr) {
    --busy_;  // That was the greeting.
  } else if (crowd_.retry && outcome_.replies.nulls != nulls_before) {
    client.parked = true;
    if (client.heard) send_step(client);
  } else {
    finish_step(client);
  }
}

void Round::wake(Client& client) {
  client.heard = true;
  if (client.parked) send_step(client);
}

void Round::finish_step(Client& client) {
  outcome_.commands += requests_.step(client.step).commands;
  if (++client.step != client.job->end_step) return send_step(client);
  const auto now = Clock::now();
  latencies_us_.push_back(std::chrono::duration<float, std::micro>(now - client.started).count());
  outcome_.units += client.job->units;
  ++outcome_.jobs;
  --busy_;
  client.started = now;
  if (may_start_job(now)) start_job(client);
}

// Jobs lie back to back, so the new ones leave in one write.
void Round::slide(Client& client) {
  const auto now = Clock::now();
  for (; std::ssize(client.in_window) > client.counter.unfinished(); client.in_window.pop_front()) {
    latencies_us_.push_back(std::chrono::duration<float, std::micro>(now - client.in_window.front()).count());
    ++outcome_.commands, ++outcome_.units, ++outcome_.jobs;
    --busy_;
  }
  const size_t first = next_job_ % requests_.jobs().size();
  const size_t count = std::min(crowd_.window - client.in_window.size(), requests_.jobs().size() - first);
  if (count == 0 || !client.unsent.empty() || !may_start_job(now)) return;
  next_job_ += count;
  busy_ += count;
  client.in_window.insert(client.in_window.end(), count, now);
  client.counter.expect(count);
  client.unsent = {requests_.bytes(requests_.step(first)).begin(),
                   requests_.bytes(requests_.step(first + count - 1)).end()};
  flush(client);
}

bool Round::may_start_job(Clock::time_point now) const { return now < deadline_ && !*stop_ && !failed(); }

bool Round::failed() const {
  const Tally& replies = outcome_.replies;
  return replies.errors > (crowd_.forgive_oom ? replies.oom_errors : 0);
}

bool Round::poll(int timeout_ms) {
  std::array<epoll_event, 256> events;
  const int count = epoll_wait(epoll_.fd, events.data(), events.size(), timeout_ms);
  if (count < 0 && errno == EINTR) return true;
  for (const epoll_event& event : std::span(events).first(check(count, "epoll_wait"))) {
    Client& client = *static_cast<Client*>(event.data.ptr);
    if ((event.events & EPOLLOUT) != 0) flush(client);
    if (event.events != EPOLLOUT) receive(client);
  }
  return count > 0;
}

void Round::wait_until_idle() {
  while (busy_ > 0) {
    if (!poll(kPatienceMs)) throw std::runtime_error("the server stopped answering");
  }
}

}  // namespace rk::bench
