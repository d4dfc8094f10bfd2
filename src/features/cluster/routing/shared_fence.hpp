// Keeps this node's fencing tokens from falling behind those of any other, so that they go on rising when a
// slot comes here. A cluster in which nobody uses locks sends nothing.
#pragma once

#include "features/cluster/bus/bus.hpp"
#include "features/locks/fence.hpp"

namespace rk::cluster {

class SharedFence {
 public:
  explicit SharedFence(Engine& engine);

 private:
  void tell_others();

  Fence& fence_;
  Bus& bus_;
  Timer timer_;
  Subscription<&Participant::fence_heard> on_reading_;
  Subscription<&Topology::Signals::changed> on_change_;
};

}  // namespace rk::cluster
