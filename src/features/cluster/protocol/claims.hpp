// Who owns which slot, and who follows whom. Each primary claims its slots under its config epoch, and the
// highest epoch wins. So every node that hears the same claims ends with the same owners, in whatever order
// they came.
#pragma once

#include "features/cluster/protocol/links.hpp"

namespace rk::cluster {

class Claims : Context {
 public:
  Claims(const Context& context, Links& links) : Context(context), links_(links) {}

  void hear_heartbeat(Node& sender, const BusLink& link, const Header& header);
  void hear_update(const Update& update);

  // This node gives up any slots that it has.
  void become_replica_of(Node& primary);
  // This replica takes its primary's slots.
  void replace_primary(Epoch epoch);

  // Takes an epoch above all that we know, without a vote. Another node may take the same one.
  Epoch take_new_epoch();
  // Makes our claim the strongest that we know. Returns false if it is so already.
  bool outbid_everyone();

  // The node whose newer claim to one of the header's slots its sender has missed, or null.
  const Node* find_newer_claimant(const Header& header) const;
  // The slots that others have taken from us since the last call.
  std::optional<SlotSet> take_lost_slots();

 private:
  void hear_from_primary(Node& sender, const Header& header);
  void hear_from_replica(Node& sender, const Header& header);
  void apply_claim(Node& claimant, const SlotSet& slots);
  void resolve_collision(const Node& other);

  Links& links_;
  std::optional<SlotSet> lost_slots_;
};

}  // namespace rk::cluster
