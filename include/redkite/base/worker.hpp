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

  // The thread starts with the first job.
  void post(std::function<void()> job);
  void wait_until_idle();

 private:
  struct Queue;
  std::unique_ptr<Queue> queue_;
};

}  // namespace rk
