#include "redkite/base/worker.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace rk {

struct Worker::Queue {
  void run(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (changed.wait(lock, stop, [this] { return !jobs.empty(); })) {
      std::function<void()> job = std::move(jobs.front());
      lock.unlock();
      job();
      job = nullptr;
      lock.lock();
      jobs.pop_front();  // Only now, so that an empty queue means idle.
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<std::function<void()>> jobs;
  std::jthread thread;
};

Worker::Worker() : queue_(std::make_unique<Queue>()) {}

Worker::~Worker() = default;

void Worker::post(std::function<void()> job) {
  const std::lock_guard lock(queue_->mutex);
  queue_->jobs.push_back(std::move(job));
  if (!queue_->thread.joinable()) {
    queue_->thread = std::jthread([queue = queue_.get()](const std::stop_token& stop) { queue->run(stop); });
  }
  queue_->changed.notify_all();
}

void Worker::wait_until_idle() {
  std::unique_lock lock(queue_->mutex);
  queue_->changed.wait(lock, [this] { return queue_->jobs.empty(); });
}

}  // namespace rk
