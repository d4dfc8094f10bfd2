// The commands of replication: those that operators use, and those that servers send each other.

#include <algorithm>

#include "features/replication/failover.hpp"
#include "features/replication/install.hpp"
#include "features/replication/report.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

constexpr size_t kLongestHost = 255;

Replication& replication_of(const Call& call) { return call.engine().feature<Replication>(); }

Failover& failover_of(const Call& call) { return call.engine().feature<Failover>(); }

Replication::HandOver hand_over_for(const Call& call) {
  using enum Replication::HandOver;
  return call.origin() == Origin::kTransaction ? kAfterTransaction : kNow;
}

bool is_server(const Session& session) { return session.kind == ClientClass::kReplica || session.replays; }

// It goes into conf files and into INFO's lists.
bool could_be_host(std::string_view text) {
  return !text.empty() && text.size() <= kLongestHost &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c != ',' && c != '"' && c != '\''; });
}

Status replicaof(Call& call) {
  static constexpr Error kFromServer{"ERR Command is not valid when client is a replica."};
  static constexpr Error kBadHost{"ERR Invalid master host"};
  static constexpr Error kBadPort{"ERR Invalid master port"};
  static constexpr Error kInCluster{"ERR REPLICAOF not allowed in cluster mode."};
  static constexpr Error kFailingOver{"ERR REPLICAOF not allowed while failing over."};
  Replication& replication = replication_of(call);
  if (call.config().in_cluster()) return kInCluster;
  if (failover_of(call).is_running()) return kFailingOver;
  if (is_server(call.session())) return kFromServer;
  std::optional<PrimaryAddress> primary;
  if (Args args(call.args_from(1)); !args.take("NO") || !args.take("ONE")) {
    const auto port = static_cast<int>(RK_TRY(parse_integer_between(call.arg(2), 0, 65535, kBadPort)));
    if (!could_be_host(call.arg(1))) return kBadHost;
    const auto& link = replication.link;
    if (link && link->address().port == port && equals_ignoring_case(link->address().host, call.arg(1)))
      return call.reply().simple("OK Already connected to specified master");
    primary = {std::string(call.arg(1)), port};
  }
  replication.follow(primary, hand_over_for(call));
  return call.reply().ok();
}

// [TO host port] [TIMEOUT milliseconds] [FORCE], in any order.
Result<Failover::Plan> parse_failover_plan(Args args) {
  static constexpr Error kBadTimeout{"ERR FAILOVER timeout must be greater than 0"};
  Failover::Plan plan;
  while (args.more()) {
    if (!plan.target && args.take("TO", 2)) {
      const std::string_view host = args.next();
      const int64_t port = RK_TRY(parse_integer(args.next()));
      plan.target = {std::string(host), static_cast<int>(std::clamp<int64_t>(port, 0, INT32_MAX))};
    } else if (!plan.timeout_ms && args.take("TIMEOUT", 1)) {
      const int64_t timeout_ms = RK_TRY(parse_integer(args.next()));
      if (timeout_ms <= 0) return kBadTimeout;
      plan.timeout_ms = timeout_ms;
    } else if (!plan.force && args.take("FORCE")) {
      plan.force = true;
    } else {
      return err::kSyntax;
    }
  }
  return plan;
}

Status failover(Call& call) {
  static constexpr Error kInCluster{
      "ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead."};
  static constexpr Error kNothingToAbort{"ERR No failover in progress."};
  if (call.config().in_cluster()) return kInCluster;
  if (Args args(call.args_from(1)); args.remaining() == 1 && args.take("ABORT")) {
    if (!failover_of(call).is_running()) return kNothingToAbort;
    failover_of(call).abort("a client has sent FAILOVER ABORT", hand_over_for(call));
  } else {
    Failover::Plan plan = RK_TRY(parse_failover_plan(args));
    RK_TRY(failover_of(call).start(std::move(plan)));
  }
  return call.reply().ok();
}

constexpr Error kSyncWhileFailingOver{"NOMASTERLINK Can't SYNC while failing over"};

Status check_can_sync(const Call& call) {
  static constexpr Error kLinkDown{"NOMASTERLINK Can't SYNC while not connected with my master"};
  static constexpr Error kPendingOutput{"ERR SYNC and PSYNC are invalid with pending output"};
  if (failover_of(call).is_running()) return kSyncWhileFailingOver;
  if (const auto& link = replication_of(call).link; link && !link->is_up()) return kLinkDown;
  return call.session().output.empty() ? Status() : kPendingOutput;
}

Status sync(Call& call) {
  if (is_server(call.session())) return kOk;
  RK_TRY(check_can_sync(call));
  replication_of(call).replicas.sync(call.session());
  return kOk;
}

// With FAILOVER it comes from a primary that is stepping down for us.
Status psync(Call& call) {
  static constexpr Error kNotReplica{"ERR PSYNC FAILOVER can't be sent to a master."};
  static constexpr Error kOtherStream{"ERR PSYNC FAILOVER replid must match my replid."};
  if (is_server(call.session())) return kOk;
  Replication& replication = replication_of(call);
  const int64_t next_offset = RK_TRY(parse_integer(call.arg(2)));
  if (Args(call.args_from(3)).take("FAILOVER")) {
    if (!replication.link) return kNotReplica;
    if (call.arg(1) != replication.history.id()) return kOtherStream;
    if (failover_of(call).is_running()) return kSyncWhileFailingOver;
    replication.follow(std::nullopt, Replication::HandOver::kNow);
  }
  RK_TRY(check_can_sync(call));
  replication.replicas.psync(call.session(), call.arg(1), std::max<int64_t>(next_offset, 0) - 1);
  return kOk;
}

// The words name what to include. Redis knows only one.
Result<Replica::Content> parse_snapshot_filter(std::string_view text) {
  static constexpr Error kBadQuotes{"ERR Missing rdb-filter-only values"};
  const auto words = split_words(text);
  if (!words) return kBadQuotes;
  for (const std::string& word : *words) {
    if (!equals_ignoring_case(word, "functions"))
      return fail("ERR Unsupported rdb-filter-only option: {}", word.substr(0, kLongestHost));
  }
  return words->empty() ? Replica::Content::kNothing : Replica::Content::kFunctions;
}

Status take_greeting(Args& args, Replica::Greeting& greeting) {
  static constexpr Error kBadAddress{"ERR REPLCONF ip-address provided by replica instance is not a host"};
  if (args.take("LISTENING-PORT")) {
    greeting.port = RK_TRY(parse_integer(args.next()));
  } else if (args.take("IP-ADDRESS")) {
    const std::string_view host = args.next();
    if (!could_be_host(host)) return kBadAddress;
    greeting.ip = host;
  } else if (args.take("CAPA")) {
    const std::string_view capability = args.next();
    greeting.takes_end_mark |= equals_ignoring_case(capability, "eof");
    greeting.takes_new_id |= equals_ignoring_case(capability, "psync2");
  } else if (args.take("RDB-ONLY")) {
    greeting.declines_stream = RK_TRY(parse_integer_between(args.next(), 0, 1)) == 1;
  } else if (args.take("RDB-FILTER-ONLY")) {
    greeting.content = RK_TRY(parse_snapshot_filter(args.next()));
  } else if (args.take("RDB-NO-COMPRESS") || args.take("RDB-NO-CHECKSUM") || args.take("VERSION")) {
    args.next();  // They only allow what we need not do.
  } else {
    return fail("ERR Unrecognized REPLCONF option: {}", args.next().substr(0, kLongestHost));
  }
  return kOk;
}

// ACK and GETACK have no reply. GETACK also comes from the AOF, where it means nothing.
Status replconf(Call& call) {
  if (call.arg_count() % 2 == 0) return err::kSyntax;
  Replication& replication = replication_of(call);
  Session& session = call.session();
  for (Args args(call.args_from(1)); args.more();) {
    if (args.take("ACK")) {
      const auto offset = to_integer(args.next());
      const auto synced_offset = args.take("FACK") ? to_integer(args.next()) : std::nullopt;
      if (offset) replication.replicas.acknowledge(session, *offset, synced_offset);
      return kOk;
    }
    if (args.take("GETACK")) {
      if (StreamPlayer* player = replication.link ? replication.link->player() : nullptr)
        player->request_ack();
      return kOk;
    }
    RK_TRY(take_greeting(args, replication.replicas.of(session).greeting));
  }
  return call.reply().ok();
}

int64_t count_acknowledged(const Call& call) {
  return replication_of(call).replicas.count_acknowledged(call.session().last_write_offset);
}

Status wait(Call& call) {
  static constexpr Error kOnReplica{
      "ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is "
      "configured to be writable (which is not the default) writes to replicas are just local and are not "
      "propagated."};
  if (replication_of(call).link) return kOnReplica;
  const int64_t wanted = RK_TRY(parse_integer(call.arg(1)));
  const int64_t timeout_ms = RK_TRY(parse_timeout_ms(call.arg(2), call.now()));
  const int64_t count = count_acknowledged(call);
  if (count >= wanted || !call.may_wait()) return call.reply().integer(count);
  replication_of(call).replicas.retry_on_ack(call.session());
  return call.wait({.timeout_ms = timeout_ms,
                    .on_timeout = [](Call& call) { call.reply().integer(count_acknowledged(call)); }});
}

constexpr uint32_t kChangesRole = kAdmin | kNoScript | kWhileStale | kNoAsyncLoading;
constexpr uint32_t kStartsSync = kAdmin | kNoScript | kNoAsyncLoading | kNoMulti;

// clang-format off
constexpr Command kServerCommands[] = {
    {"replicaof", replicaof, exactly(3), kChangesRole, {}, "<host port | NO ONE>",
     "Follows a primary, or stops following and takes writes."},
    {"slaveof", replicaof, exactly(3), kChangesRole, {}, "<host port | NO ONE>", "The old name of REPLICAOF."},
    {"failover", failover, min_words(1), kAdmin | kNoScript | kWhileStale, {},
     "[TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]", "Changes places with a replica, once that has every write."},
    {"role", role, exactly(1), kNoScript | kAnyTime | kFast, {}, "",
     "Tells whether this is a primary or a replica, and gives its offset.",
     {.categories = category::kAdmin | category::kDangerous}},
    {"psync", psync, min_words(3), kStartsSync, {}, "replicationid offset",
     "Asks for the stream of writes, after a snapshot if it cannot resume. Replicas send it."},
    {"sync", sync, exactly(1), kStartsSync, {}, "", "Asks for a snapshot and then the stream of writes."},
    {"replconf", replconf, min_words(1), kAdmin | kNoScript | kAnyTime | kWhileBusy, {}, "[option value [option value ...]]",
     "Sets up a replication link, or reports on it. Servers send it."},
};
constexpr Command kConnectionCommands[] = {
    {"wait", wait, exactly(3), kBlocks | kAwaitsAcks, {}, "numreplicas timeout",
     "Waits until replicas have this connection's writes.",
     {.tips = "request_policy:all_shards response_policy:agg_min"}},
};
// clang-format on

}  // namespace

void install_replication(Engine& engine) {
  engine.feature<Replication>();
  install_replication_report(engine);
  engine.commands.add(Group::kServer, kServerCommands);
  engine.commands.add(Group::kConnection, kConnectionCommands);
}

}  // namespace rk
