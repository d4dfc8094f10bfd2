// A primary's part in elections. It votes at most once in an epoch, and Participant saves that before the
// vote leaves. So no two replicas can win the same epoch. A refusal is silent.
#pragma once

#include "features/cluster/protocol/claims.hpp"

namespace rk::cluster {

class Voter : Context {
 public:
  Voter(const Context& context, Links& links, const Claims& claims)
      : Context(context), links_(links), claims_(claims) {}

  void hear_request(const Node& candidate, const BusLink& link, const Header& request);

 private:
  // Empty if there is none.
  std::string_view objection_to(const Node& candidate, const Header& request) const;

  Links& links_;
  const Claims& claims_;
};

}  // namespace rk::cluster
