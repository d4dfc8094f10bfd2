// A replica's campaign for its primary's slots: it waits its turn, asks every node for a vote in a new epoch,
// and wins with a majority of the voters. That epoch becomes its config epoch.
#pragma once

#include <set>

#include "features/cluster/protocol/claims.hpp"
#include "features/cluster/protocol/gossip.hpp"

namespace rk::cluster {

class Election : Context {
 public:
  Election(const Context& context, Links& links, Gossip& gossip, Claims& claims)
      : Context(context), links_(links), gossip_(gossip), claims_(claims) {}

  // Each starts, continues or wins a campaign. The first also drops one for which there is no cause.
  void advance();
  void advance_manually();

  void hear_vote(const Node& voter, const Header& header);
  void cancel() { campaign_.reset(); }

 private:
  struct Campaign {
    Ms earliest_turn = 0;
    std::optional<Ms> asked_at;
    Epoch epoch = 0;
    std::set<NodeId> votes;
  };

  bool has_cause() const;
  bool data_is_fresh() const;
  Ms voting_time() const;
  Ms wait_for_others() const;
  void ask_for_votes(Campaign& campaign);
  void count_votes(const Campaign& campaign);

  Links& links_;
  Gossip& gossip_;
  Claims& claims_;
  std::optional<Campaign> campaign_;
  bool reported_stale_data_ = false;
};

}  // namespace rk::cluster
