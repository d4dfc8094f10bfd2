// CLIENT TRACKING and its companions.

#include "features/pubsub/parts.hpp"
#include "features/pubsub/tracking.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"

namespace rk {
namespace {

Tracker* tracker_of(Call& call) { return call.engine().feature<Tracking>().find(call.session().id); }

struct TrackingOptions : TrackingMode {
  std::vector<std::string_view> prefixes;
};

// [REDIRECT id] [PREFIX prefix ...] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]
Result<TrackingOptions> parse_tracking_options(const Engine& engine, Args args) {
  static constexpr Error kTwoRedirects{"ERR A client can only redirect to a single other client"};
  static constexpr Error kNoSuchClient{"ERR The client ID you want redirect to does not exist"};
  TrackingOptions options;
  while (args.more()) {
    if (args.take("REDIRECT", 1)) {
      if (options.redirect != 0) return kTwoRedirects;
      options.redirect = RK_TRY(parse_integer(args.next()));
      if (engine.find_session(options.redirect) == nullptr) return kNoSuchClient;
    } else if (args.take("PREFIX", 1)) {
      options.prefixes.push_back(args.next());
    } else if (args.take("BCAST")) {
      options.broadcast = true;
    } else if (args.take("OPTIN")) {
      options.opt_in = true;
    } else if (args.take("OPTOUT")) {
      options.opt_out = true;
    } else if (args.take("NOLOOP")) {
      options.no_loop = true;
    } else {
      return err::kSyntax;
    }
  }
  return options;
}

Status check_mode(const TrackingOptions& wanted, const Tracker* present) {
  static constexpr Error kPrefixAlone{"ERR PREFIX option requires BCAST mode to be enabled"};
  static constexpr Error kSwitchesBroadcast{
      "ERR You can't switch BCAST mode on/off before disabling tracking for this client, and then "
      "re-enabling it with a different mode."};
  static constexpr Error kOptsInBroadcast{"ERR OPTIN and OPTOUT are not compatible with BCAST"};
  static constexpr Error kOptsBothWays{"ERR You can't specify both OPTIN mode and OPTOUT mode"};
  static constexpr Error kSwitchesOpting{
      "ERR You can't switch OPTIN/OPTOUT mode before disabling tracking for this client, and then "
      "re-enabling it with a different mode."};
  if (!wanted.broadcast && !wanted.prefixes.empty()) return kPrefixAlone;
  if (present != nullptr && present->broadcast != wanted.broadcast) return kSwitchesBroadcast;
  if (wanted.broadcast && (wanted.opt_in || wanted.opt_out)) return kOptsInBroadcast;
  if (wanted.opt_in && wanted.opt_out) return kOptsBothWays;
  if (present != nullptr && ((wanted.opt_in && present->opt_out) || (wanted.opt_out && present->opt_in))) {
    return kSwitchesOpting;
  }
  return kOk;
}

Status check_overlap(std::string_view prefix, std::string_view other, std::string_view which) {
  if (!prefix.starts_with(other) && !other.starts_with(prefix)) return kOk;
  return fail("ERR Prefix '{}' overlaps with {} prefix '{}'. Prefixes for a single client must not overlap.",
              prefix, which, other);
}

// In sorted order, prefixes that overlap include two neighbours; so many prefixes do not take quadratic time.
Status check_prefixes(Argv prefixes, const Tracker* present) {
  using Prefixes = decltype(Tracker::prefixes);
  const auto for_neighbours = [](const Prefixes& known, std::string_view prefix,
                                 const auto& check) -> Status {
    const auto after = known.lower_bound(prefix);
    if (after != known.begin()) RK_TRY(check(*std::prev(after)));
    return after != known.end() ? check(*after) : kOk;
  };
  Prefixes earlier;
  for (const std::string_view prefix : prefixes) {
    if (present != nullptr) {
      RK_TRY(for_neighbours(present->prefixes, prefix, [prefix](std::string_view other) {
        return check_overlap(prefix, other, "an existing");
      }));
    }
    RK_TRY(for_neighbours(earlier, prefix, [prefix](std::string_view other) {
      return check_overlap(other, prefix, "another provided");
    }));
    earlier.emplace(prefix);
  }
  return kOk;
}

Status client_tracking(Call& call) {
  const TrackingOptions options = RK_TRY(parse_tracking_options(call.engine(), Args(call.args_from(3))));
  auto& tracking = call.engine().feature<Tracking>();
  if (equals_ignoring_case(call.arg(2), "ON")) {
    RK_TRY(check_mode(options, tracker_of(call)));
    RK_TRY(check_prefixes(options.prefixes, tracker_of(call)));
    tracking.start(call.session(), options, options.prefixes);
  } else if (equals_ignoring_case(call.arg(2), "OFF")) {
    tracking.stop(call.session());
  } else {
    return err::kSyntax;
  }
  return call.reply().ok();
}

Status client_caching(Call& call) {
  static constexpr Error kNotTracking{
      "ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode "
      "enabled"};
  static constexpr Error kNotOptIn{
      "ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode."};
  static constexpr Error kNotOptOut{
      "ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode."};
  Tracker* tracker = tracker_of(call);
  if (tracker == nullptr) return kNotTracking;
  const bool yes = equals_ignoring_case(call.arg(2), "YES");
  if (!yes && !equals_ignoring_case(call.arg(2), "NO")) return err::kSyntax;
  if (yes && !tracker->opt_in) return kNotOptIn;
  if (!yes && !tracker->opt_out) return kNotOptOut;
  tracker->opted = true;
  return call.reply().ok();
}

int64_t redirect_of(const Tracker* tracker) {
  return tracker == nullptr ? -1 : static_cast<int64_t>(tracker->redirect);
}

Status client_getredir(Call& call) { return call.reply().integer(redirect_of(tracker_of(call))); }

std::vector<std::string_view> flags_of(const Tracker* tracker) {
  if (tracker == nullptr) return {"off"};
  std::vector<std::string_view> flags = {"on"};
  if (tracker->broadcast) flags.emplace_back("bcast");
  if (tracker->opt_in) flags.emplace_back("optin");
  if (tracker->opt_out) flags.emplace_back("optout");
  if (tracker->opted && tracker->opt_in) flags.emplace_back("caching-yes");
  if (tracker->opted && tracker->opt_out) flags.emplace_back("caching-no");
  if (tracker->no_loop) flags.emplace_back("noloop");
  if (tracker->redirect_broken) flags.emplace_back("broken_redirect");
  return flags;
}

Status client_trackinginfo(Call& call) {
  const Tracker* tracker = tracker_of(call);
  Reply& reply = call.reply();
  reply.map(3);
  reply.bulk("flags");
  reply.values(flags_of(tracker), Reply::Shape::kSet);
  reply.field("redirect", redirect_of(tracker));
  reply.bulk("prefixes");
  return tracker == nullptr ? reply.array(0) : reply.values(tracker->prefixes);
}

constexpr uint32_t kFlags = kNoScript | kAnyTime;

// clang-format off
constexpr Command kCommands[] = {
    {"client|tracking", client_tracking, min_words(3), kFlags, {},
     "<ON | OFF> [REDIRECT id] [PREFIX prefix [PREFIX prefix ...]] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
     "Asks to be told when keys that this client may have cached change."},
    {"client|caching", client_caching, exactly(3), kFlags, {},
     "<YES | NO>", "Says whether to track the keys of the next command."},
    {"client|getredir", client_getredir, exactly(2), kFlags, {},
     "", "Gives the ID of the client that gets this one's invalidations."},
    {"client|trackinginfo", client_trackinginfo, exactly(2), kFlags, {},
     "", "Describes this connection's tracking."},
};
// clang-format on

}  // namespace

void install_tracking(Engine& engine) {
  engine.feature<Tracking>();
  engine.commands.add(Group::kConnection, kCommands);
}

}  // namespace rk
