// Pings the other nodes and judges their health. A node that leaves us without an answer for the node timeout
// is suspected. It has failed once a majority of the voters suspect it at about the same time.
#pragma once

#include "features/cluster/protocol/gossip.hpp"

namespace rk::cluster {

class FailureDetector : Context {
 public:
  FailureDetector(const Context& context, Links& links, Gossip& gossip)
      : Context(context), links_(links), gossip_(gossip) {}

  void tick();

  void hear_answer(Node& node);
  void hear_rumour(const Node& sender, const Rumour& rumour);
  void hear_failure(const Node& sender, const Failure& failure);

  // How many other voters have lately said that they suspect it.
  int count_reports(Node& node);

 private:
  void ping_someone();
  void keep_in_touch(Node& node);
  bool is_overdue(const Node& node) const;
  void fail_if_agreed(Node& node);
  void mark_failed(Node& node);

  Links& links_;
  Gossip& gossip_;
  Ms pinged_someone_at_ = 0;
};

}  // namespace rk::cluster
