// Decides whether the cluster is up, as this node sees it. A primary that may have been replaced behind its
// back stays down until it has had time to hear of that, since the writes that it took would be lost.
#pragma once

#include "features/cluster/protocol/context.hpp"

namespace rk::cluster {

class Availability : Context {
 public:
  explicit Availability(const Context& context) : Context(context) {}

  // After a restart.
  void wait_for_news();
  // Sets Topology::is_up, and returns whether that changed.
  bool judge();

 private:
  std::optional<Ms> primary_waits_until_;
};

}  // namespace rk::cluster
