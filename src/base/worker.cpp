#include "redkite/base/worker.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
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

  // Returns whether the thread runs. Until it does no job is queued, so one that runs inline is in order.
  bool start_thread() {
    const std::lock_guard lock(mutex);
    try {
      if (!thread.joinable()) thread = std::jthread([this](const std::stop_token& stop) { run(stop); });
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  std::mutex mutex;
  std::condition_variable_any changed;
  std::deque<std::function<void()>> jobs;
  std::jthread thread;
};

Worker::Worker() : queue_(std::make_unique<Queue>()) {}

Worker::~Worker() = default;

void Worker::post(std::function<void()> job) {
  if (!queue_->start_thread()) return job();
  const std::lock_guard lock(queue_->mutex);
  queue_->jobs.push_back(std::move(job));
  queue_->changed.notify_all();
}

void Worker::wait_until_idle() {
  std::unique_lock lock(queue_->mutex);
  queue_->changed.wait(lock, [this] { return queue_->jobs.empty(); });
}

}  // namespace rk
