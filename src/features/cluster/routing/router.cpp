#include "features/cluster/routing/router.hpp"

#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk::cluster {
namespace {

Asked asked_in(const Call& call) { return {call.session(), call.command(), call.argv()}; }

bool is_write(const Call& call) { return (call.flags() & kWrite) != 0; }

struct Presence {
  bool has_present = false;
  bool has_absent = false;
  bool has_several = false;
};

Presence presence_of_keys(const Call& call) {
  Presence presence;
  std::optional<std::string_view> first;
  asked_in(call).for_each_key([&](std::string_view key, uint16_t use) {
    if ((use & use::kNotKey) != 0) return;
    const Entry* entry = call.keyspace().find_stored(call.db(), key);
    const bool is_present = entry != nullptr && !call.keyspace().has_expired(*entry);
    presence.has_present |= is_present;
    presence.has_absent |= !is_present;
    if (!first) first = key;
    presence.has_several |= key != *first;
  });
  return presence;
}

}  // namespace

Router::Router(Engine& engine)
    : engine_(engine),
      topology_(topology_of(engine)),
      modes_(engine.feature<ClientModes>()),
      on_command_(engine.guards.redirect, [this](Call& call) { return check(call); }),
      on_whole_keyspace_(engine.hooks.check_holds_all_keys, [this] { return check_holds_all_keys(); }) {}

Status Router::check_holds_all_keys() const {
  static constexpr Error kSpread{
      "ERR This command needs all the keys on one node, but the cluster has several primaries"};
  const Node& primary = topology_.my_primary();
  const bool owns_all = primary.slot_count == topology_.assigned_slot_count();
  if (owns_all && topology_.migrating().empty()) return kOk;
  return kSpread;
}

inline Status Router::check(Call& call) const {
  if (call.command().has_only_first_key() && is_settled_here(hash_slot_of(call.arg(1)))) return kOk;
  return check_fully(call);
}

Status Router::check_fully(Call& call) const {
  const Reach reach = reach_of(asked_in(call));
  if (!reach.slot) return kOk;
  const Verdict verdict = judge(call, reach);
  return call.origin() == Origin::kScript ? tell_script(verdict, call.command())
                                          : tell_client(verdict, call.session(), *reach.slot);
}

// In Redis's order, since clients see which error comes first.
Router::Verdict Router::judge(const Call& call, const Reach& reach) const {
  const HashSlot slot = *reach.slot;
  if (reach.crosses_slots) return Verdict::kCrossSlot;
  if (topology_.owner(slot) == nullptr) return Verdict::kUnserved;
  if (const Verdict verdict = judge_while_down(call, reach); verdict != Verdict::kRun) return verdict;

  const bool is_mine = topology_.owner(slot) == &topology_.myself();
  const Node* other_side = is_mine ? topology_.migrating_to(slot) : topology_.importing_from(slot);
  if (other_side != nullptr) return judge_open_slot(call, slot);
  if (is_mine) return Verdict::kRun;
  const bool suits_replica = reach.has_channels || ClientModes::accepts_replicas(call.session());
  return suits_replica && follows_owner_of(slot) && !is_write(call) ? Verdict::kRun : Verdict::kMoved;
}

Router::Verdict Router::judge_while_down(const Call& call, const Reach& reach) const {
  if (topology_.is_up) return Verdict::kRun;
  const auto& settings = call.config().of<ClusterSettings>();
  // A transaction may have both channels and writes.
  if (reach.has_channels && !is_write(call))
    return *settings.allow_shard_channels_when_down ? Verdict::kRun : Verdict::kDown;
  if (!*settings.allow_reads_when_down) return Verdict::kDown;
  return is_write(call) ? Verdict::kDownButForReads : Verdict::kRun;
}

Router::Verdict Router::judge_open_slot(const Call& call, HashSlot slot) const {
  if (call.command().extras.routing == Routing::kMovesKeys) return Verdict::kRun;
  const Presence keys = presence_of_keys(call);
  if (topology_.owner(slot) == &topology_.myself()) {
    if (!keys.has_absent) return Verdict::kRun;
    return keys.has_present ? Verdict::kTryAgain : Verdict::kAsk;
  }
  // A command that has waited here was let in before.
  const bool was_sent_here = modes_.is_asking(call.session()) || (call.command().flags & kAsking) != 0 ||
                             call.origin() == Origin::kRetry;
  if (!was_sent_here) return Verdict::kMoved;
  return keys.has_several && keys.has_absent ? Verdict::kTryAgain : Verdict::kRun;
}

bool Router::follows_owner_of(HashSlot slot) const {
  return topology_.myself().is_replica() && topology_.myself().primary == topology_.owner(slot);
}

Status Router::check_blocked(Session& session) const {
  const Command& command = *session.last_command;
  const auto slot = reach_of({session, command, engine_.waiters().words_of(session)}).slot;
  if (!slot) return kOk;
  if (!topology_.is_up) return tell_client(Verdict::kDown, session, *slot);
  if (topology_.owner(*slot) == nullptr) return tell_client(Verdict::kUnserved, session, *slot);
  const bool may_stay =
      topology_.owner(*slot) == &topology_.myself() || topology_.importing_from(*slot) != nullptr ||
      (follows_owner_of(*slot) && ClientModes::accepts_replicas(session) && (command.flags & kWrite) == 0);
  return may_stay ? kOk : tell_client(Verdict::kMoved, session, *slot);
}

Status Router::tell_client(Verdict verdict, const Session& session, HashSlot slot) const {
  static constexpr Error kCrossSlot{"CROSSSLOT Keys in request don't hash to the same slot"};
  static constexpr Error kUnserved{"CLUSTERDOWN Hash slot not served"};
  static constexpr Error kDown{"CLUSTERDOWN The cluster is down"};
  static constexpr Error kOnlyReads{"CLUSTERDOWN The cluster is down and only accepts read commands"};
  static constexpr Error kTryAgain{"TRYAGAIN Multiple keys request during rehashing of slot"};
  const auto send_to = [&](std::string_view code, const Node& node) {
    const Config& config = engine_.config;
    return fail("{} {} {}:{}", code, slot, endpoint_of(node, config), port_for(session, node, config));
  };
  switch (verdict) {
    case Verdict::kRun:
      break;
    case Verdict::kCrossSlot:
      return kCrossSlot;
    case Verdict::kUnserved:
      return kUnserved;
    case Verdict::kDown:
      return kDown;
    case Verdict::kDownButForReads:
      return kOnlyReads;
    case Verdict::kTryAgain:
      return kTryAgain;
    case Verdict::kAsk:
      return send_to("ASK", *topology_.migrating_to(slot));
    case Verdict::kMoved:
      return send_to("MOVED", *topology_.owner(slot));
  }
  return kOk;
}

// A script may have written already, so its client must get no code that would make it send the script again.
Status Router::tell_script(Verdict verdict, const Command& command) {
  switch (verdict) {
    case Verdict::kRun:
      break;
    case Verdict::kCrossSlot:
      return fail("ERR Command '{}' in script attempted to access keys that don't hash to the same slot",
                  command.name);
    case Verdict::kUnserved:
      return fail("ERR Script attempted to access a slot not served");
    case Verdict::kDown:
      return fail("ERR Script attempted to execute a command while the cluster is down");
    case Verdict::kDownButForReads:
      return fail("ERR Script attempted to execute a write command while the cluster is down and readonly");
    case Verdict::kTryAgain:
      return fail(
          "ERR Unable to execute command '{}' in script because undeclared keys were accessed during "
          "rehashing of the slot",
          command.name);
    case Verdict::kAsk:
    case Verdict::kMoved:
      return fail("ERR Script attempted to access a non local key in a cluster node");
  }
  return kOk;
}

}  // namespace rk::cluster
