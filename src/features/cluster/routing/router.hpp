// Decides whether this node runs a command, and otherwise tells the client where to go.
//
// While a slot moves, each of its keys is on exactly one of two nodes, and no new key is made on the source:
//
//             all keys are here    some are    none is
//   source    runs it              TRYAGAIN    ASK the target
//   target    runs it              TRYAGAIN    runs it, but TRYAGAIN for several keys
//
// The target does so only after ASKING, by which a client says that the source has sent it.
#pragma once

#include "features/cluster/cluster.hpp"
#include "features/cluster/routing/client_modes.hpp"
#include "features/cluster/routing/reach.hpp"

namespace rk::cluster {

class Router {
 public:
  explicit Router(Engine& engine);

  // The error with which a blocked client's wait must end, if its keys can no longer change here.
  Status check_blocked(Session& session) const;

 private:
  enum class Verdict { kRun, kCrossSlot, kUnserved, kDown, kDownButForReads, kTryAgain, kAsk, kMoved };

  bool is_settled_here(HashSlot slot) const {
    return topology_.is_up && topology_.myself().slots.contains(slot) && topology_.migrating().empty();
  }
  Status check(Call& call) const;
  Status check_holds_all_keys() const;
  Status check_fully(Call& call) const;
  Verdict judge(const Call& call, const Reach& reach) const;
  Verdict judge_while_down(const Call& call, const Reach& reach) const;
  Verdict judge_open_slot(const Call& call, HashSlot slot) const;
  bool follows_owner_of(HashSlot slot) const;
  Status tell_client(Verdict verdict, const Session& session, HashSlot slot) const;
  static Status tell_script(Verdict verdict, const Command& command);

  Engine& engine_;
  const Topology& topology_;
  const ClientModes& modes_;
  Subscription<&Guards::redirect> on_command_;
  Subscription<&Hooks::check_holds_all_keys> on_whole_keyspace_;
};

}  // namespace rk::cluster
