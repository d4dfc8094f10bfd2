// CLUSTER FAILOVER, on both sides. The replica asks its primary to pause writes, waits until it has them all,
// and only then stands for election. So no write is lost. Either side gives up after a few seconds.
#pragma once

#include "features/cluster/protocol/election.hpp"

namespace rk::cluster {

class ManualFailover : Context {
 public:
  ManualFailover(const Context& context, Links& links, Gossip& gossip, Election& election)
      : Context(context), links_(links), gossip_(gossip), election_(election) {}

  // On the replica. With force, it does not consult the primary.
  void start();
  void start_with_force();
  void hear_from_primary(const Header& header);
  bool is_under_way() const { return attempt_.has_value(); }
  bool may_stand() const { return attempt_ && attempt_->has_caught_up; }

  // On the primary.
  void hear_pause_request(const Node& sender);

  // For Participant::settle.
  void advance();
  void cancel();

 private:
  struct Attempt {
    Ms deadline = 0;
    std::optional<int64_t> final_offset;
    bool has_caught_up = false;
  };
  struct Pause {
    Ms deadline = 0;
    NodeId replica;
    std::optional<Ms> told_at;
  };

  void advance_attempt(Attempt& attempt);
  void keep_replica_told(Pause& pause);

  Links& links_;
  Gossip& gossip_;
  Election& election_;
  std::optional<Attempt> attempt_;
  std::optional<Pause> pause_;
};

}  // namespace rk::cluster
