#include "features/cluster/routing/shared_fence.hpp"

namespace rk::cluster {

SharedFence::SharedFence(Engine& engine)
    : fence_(engine.feature<Fence>()),
      bus_(engine.feature<Bus>()),
      timer_(engine.scheduler, [this] { tell_others(); }),
      on_reading_(bus_.participant().fence_heard, [this](int64_t reading) { fence_.keep_up_with(reading); }),
      on_change_(bus_.participant().topology.signals.changed, [this] { tell_others(); }) {}

// Redis has the same messages for its modules, and ignores those of a module that it does not have.
void SharedFence::tell_others() {
  constexpr int64_t kMsBetweenReadings = 1000;
  timer_.start(kMsBetweenReadings);
  if (!fence_.is_in_use()) return;
  bus_.participant().links.broadcast(MessageType::kModule, FenceReading{fence_.reading()});
  // The others' counters lag ours by as long as this takes to arrive.
  bus_.settle_soon();
}

}  // namespace rk::cluster
