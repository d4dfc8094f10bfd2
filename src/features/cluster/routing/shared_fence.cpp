#include "features/cluster/routing/shared_fence.hpp"

namespace rk::cluster {

SharedFence::SharedFence(Engine& engine)
    : fence_(engine.feature<Fence>()),
      participant_(engine.feature<Bus>().participant()),
      timer_(engine.scheduler, [this] { tell_others(); }),
      on_reading_(participant_.fence_heard, [this](int64_t reading) { fence_.keep_up_with(reading); }),
      on_change_(participant_.topology.signals.changed, [this] { tell_others(); }) {}

// Redis has the same messages for its modules, and ignores those of a module that it does not have.
void SharedFence::tell_others() {
  constexpr int64_t kMsBetweenReadings = 1000;
  timer_.start(kMsBetweenReadings);
  if (fence_.last() != 0) participant_.links.broadcast(MessageType::kModule, FenceReading{fence_.reading()});
}

}  // namespace rk::cluster
