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
  if (active_) return;
  active_ = true;
  snapshots_.request(*this);
}

void BackgroundSave::cancel() {
  snapshots_.cancel(*this);
  poller_.cancel();
  active_ = finishing_ = false;
  file_.reset();
}

void BackgroundSave::start() {
  started_ns_ = engine_.clock.steady_ns();
  ++count;
  try {
    file_.emplace(engine_.feature<Disk>(), steps_.begin());
  } catch (const std::runtime_error& error) {
    return end(error.what());
  }
  poller_.start(kPollMs);
}

void BackgroundSave::finish() {
  file_->commit();
  finishing_ = true;
}

void BackgroundSave::poll() {
  const bool is_idle = file_->poll();
  if (const std::string* failure = file_->failure()) return end(*failure);
  if (is_idle && finishing_) return end("");
  poller_.start(kPollMs);
}

void BackgroundSave::end(std::string failure) {
  cancel();
  last_seconds = ms_since_start() / 1000;
  try {
    if (failure.empty()) steps_.commit();
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  failures_in_a_row = failure.empty() ? 0 : failures_in_a_row + 1;
  if (!failure.empty()) steps_.fail(failure);
}

}  // namespace rk
