// One timed round against one server. The constructor opens the connections, so that their cost stays out
// of the measurement; run() keeps each of them busy with one job after another, and ends with nothing in
// flight. An error reply, a long silence or a dropped connection makes either throw.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "reply_counter.hpp"
#include "requests.hpp"
#include "socket.hpp"

namespace rk::bench {

struct Crowd {
  size_t connections = 50;
  std::string greeting;    // Each connection's first command, such as HELLO 3.
  size_t subscribers = 0;  // Further connections, which only listen to `channel`.
  std::string channel;
  bool retry = false;  // After a null reply, connection i sends again once subscriber i hears something.
  bool forgive_oom = false;
  bool reconnect = false;  // A new connection for each job.
  // If not zero, a connection keeps this many jobs of one command in flight, and replaces each as it ends.
  size_t window = 0;
};

struct Outcome {
  uint64_t jobs = 0;
  uint64_t units = 0;
  uint64_t commands = 0;
  double seconds = 0;
  double p99_us = 0;  // Of whole jobs, like the next.
  double slowest_us = 0;
  Tally replies;
};

class Round {
 public:
  Round(const Requests& requests, Crowd crowd, Address address);

  // Starts at job `first_job`, and takes no new job after `seconds` or once `stop` is set.
  Outcome run(size_t first_job, double seconds, const std::atomic<bool>& stop);

 private:
  using Clock = std::chrono::steady_clock;

  struct Client {
    std::unique_ptr<Socket> socket;
    ReplyCounter counter;
    std::string_view unsent;
    const Job* job = nullptr;
    size_t step = 0;
    Clock::time_point started;
    std::deque<Clock::time_point> in_window;  // When each was sent.
    Client* listens_for = nullptr;
    bool subscriber = false;
    bool awaits_room = false;
    bool parked = false;
    bool heard = false;  // Its subscriber has heard something since the step was sent.
  };

  struct Epoll {
    Epoll();
    ~Epoll();
    int fd;
  };

  void connect(Client& client);
  void watch(Client& client, int operation) const;
  void greet(Client& client, std::string_view command);
  void start_job(Client& client);
  void send_step(Client& client);
  void flush(Client& client);
  void receive(Client& client);
  void finish_step(Client& client);
  void slide(Client& client);
  void wake(Client& client);
  bool may_start_job(Clock::time_point now) const;
  bool failed() const;
  bool poll(int timeout_ms);
  void wait_until_idle();

  const Requests& requests_;
  Crowd crowd_;
  Address address_;
  Epoll epoll_;
  std::deque<Client> clients_;
  std::vector<char> buffer_;
  size_t busy_ = 0;
  size_t next_job_ = 0;
  Clock::time_point deadline_;
  const std::atomic<bool>* stop_ = nullptr;
  std::vector<float> latencies_us_;
  Outcome outcome_;
};

}  // namespace rk::bench
