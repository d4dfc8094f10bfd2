// A helper thread for work that may block. Jobs run in order, and must not touch the keyspace or the slabs.
#pragma once

#include <functional>
#include <memory>

namespace rk {

class Worker {
 public:
  Worker();
  // Finishes the jobs already posted.
  ~Worker();

  // The thread starts with the first job. While the system has no thread to give, each job runs at once on
  // the caller's, so a job must never wait for its caller.
  void post(std::function<void()> job);
  void wait_until_idle();

 private:
  struct Queue;
  std::unique_ptr<Queue> queue_;
};

}  // namespace rk
