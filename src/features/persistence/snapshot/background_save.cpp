#include "features/persistence/snapshot/background_save.hpp"

namespace rk {
namespace {

constexpr int64_t kPollMs = 2;

}  // namespace

BackgroundSave::BackgroundSave(Engine& engine, RdbUse use, Steps steps)
    : engine_(engine),
      snapshots_(engine.feature<Snapshots>()),
      use_(use),
      steps_(std::move(steps)),
      poller_(engine.scheduler, [this] { poll(); }) {}

void BackgroundSave::request() {
  if (!std::exchange(active_, true)) snapshots_.request(*this);
}

void BackgroundSave::cancel() {
  snapshots_.cancel(*this);
  poller_.cancel();
  active_ = false;
  if (job_ == nullptr) return;
  job_->cancelled = true;
  worker_.wait_until_idle();
  job_.reset();
}

void BackgroundSave::start() {
  started_at = engine_.now();
  ++count;
  try {
    job_ = std::make_unique<Job>(engine_.feature<Disk>(), steps_.begin());
  } catch (const std::runtime_error& error) {
    return end(error.what());
  }
  poller_.start(kPollMs);
}

void BackgroundSave::post(std::function<void(Job&)> work) {
  worker_.post([&job = *job_, work = std::move(work)] {
    if (job.cancelled || job.over) return;
    try {
      work(job);
    } catch (const std::system_error& error) {
      job.failure = error.what();
      job.over = true;
    }
  });
}

void BackgroundSave::write(std::string_view bytes) {
  job_->backlog_bytes += bytes.size();
  job_->backlog.set(job_->backlog_bytes);
  post([copy = std::string(bytes)](Job& job) {
    job.file.write(copy);
    job.backlog_bytes -= copy.size();
  });
}

void BackgroundSave::revise_header(std::string_view header) {
  post([copy = std::string(header)](Job& job) { job.file.overwrite_start(copy); });
}

void BackgroundSave::finish() {
  post([](Job& job) {
    job.file.commit();
    job.over = true;
  });
}

void BackgroundSave::poll() {
  if (job_->over) return end(job_->failure);
  job_->backlog.set(job_->backlog_bytes);
  poller_.start(kPollMs);
}

void BackgroundSave::end(std::string failure) {
  cancel();
  last_seconds = (engine_.now() - started_at) / 1000;
  try {
    if (failure.empty()) steps_.commit();
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  failures_in_a_row = failure.empty() ? 0 : failures_in_a_row + 1;
  if (!failure.empty()) steps_.fail(failure);
}

}  // namespace rk
