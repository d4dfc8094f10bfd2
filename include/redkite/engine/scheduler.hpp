// Timers on the engine's clock. They fire at the end of a loop turn, never inside a command.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "redkite/base/time.hpp"

namespace rk {

class Timer;

class Scheduler {
 public:
  explicit Scheduler(const Clock& clock) : clock_(clock) {}

  // A timer that one of these starts waits for the next turn, whatever its delay.
  void run_due(int64_t steady_ns);
  // On the steady clock; INT64_MAX if there is no timer.
  int64_t next_due_ns() const { return queue_.empty() ? INT64_MAX : queue_.begin()->first; }

 private:
  friend Timer;
  using Queue = std::multimap<int64_t, Timer*>;

  const Clock& clock_;
  Queue queue_;
  uint64_t round_ = 0;  // Odd while timers are firing.
};

// Fires once for each start. Its action may start it again, or destroy it as its last act.
class Timer {
 public:
  Timer(Scheduler& scheduler, std::function<void()> action)
      : scheduler_(scheduler), action_(std::move(action)) {}
  Timer(const Timer&) = delete;
  ~Timer() { cancel(); }

  // Replaces any earlier start. With no delay it is the way to work in slices, between clients' commands.
  void start(int64_t delay_ms = 0);
  void cancel();
  bool running() const { return place_.has_value(); }

 private:
  friend Scheduler;

  Scheduler& scheduler_;
  std::function<void()> action_;
  std::optional<Scheduler::Queue::iterator> place_;
  uint64_t started_in_round_ = 0;
};

}  // namespace rk
