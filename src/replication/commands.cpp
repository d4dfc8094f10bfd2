#include "redkite/base/random.hpp"
#include "redkite/engine/call.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/info.hpp"
#include "redkite/engine/waiters.hpp"
#include "redkite/replication/install.hpp"

namespace rk {
namespace {

struct LonePrimary {
  explicit LonePrimary(Engine& engine)
      : on_info(engine.hooks.info, [id = secure_random_hex(40)](Info& info) {
          info.add(Info::kReplication, "role", "master");
          info.add(Info::kReplication, "connected_slaves", 0);
          info.add(Info::kReplication, "master_replid", id);
          info.add(Info::kReplication, "master_repl_offset", 0);
        }) {}
  Listener<&Hooks::info> on_info;
};

Status role(Call& call) {
  call.reply().array(3);
  call.reply().bulk("master");
  call.reply().integer(0);
  return call.reply().array(0);
}

Status replicaof(Call& call) {
  static constexpr Error kPrimaryOnly{"ERR this server cannot be a replica"};
  Args args(call.args_from(1));
  if (!args.take("NO") || !args.take("ONE")) return kPrimaryOnly;
  return call.reply().ok();
}

Status wait(Call& call) {
  const int64_t wanted = RK_TRY(parse_integer(call.arg(1)));
  const int64_t timeout_ms = RK_TRY(parse_timeout_ms(call.arg(2), call.now()));
  if (wanted <= 0) return call.reply().integer(0);
  return call.wait({.timeout_ms = timeout_ms, .on_timeout = [](Call& call) { call.reply().integer(0); }});
}

constexpr uint32_t kChangesRole = kAdmin | kNoScript | kWhileStale | kNoAsyncLoading;

// clang-format off
constexpr Command kServerCommands[] = {
    {"replicaof", replicaof, exactly(3), kChangesRole, {}, "<host port | NO ONE>",
     "Follows a primary, or stops following and takes writes."},
    {"slaveof", replicaof, exactly(3), kChangesRole, {}, "<host port | NO ONE>", "The old name of REPLICAOF."},
    {"role", role, exactly(1), kNoScript | kAnyTime | kFast, {}, "",
     "Tells whether this is a primary or a replica, and how far it has got.",
     {.categories = category::kAdmin | category::kDangerous}},
};
constexpr Command kGenericCommands[] = {
    {"wait", wait, exactly(3), kBlocks, {}, "numreplicas timeout",
     "Waits until replicas have this connection's writes.",
     {.categories = category::kConnection, .tips = "request_policy:all_shards response_policy:agg_min"}},
};
// clang-format on

}  // namespace

void install_replication(Engine& engine) {
  engine.feature<LonePrimary>();
  engine.commands.add(Group::kServer, kServerCommands);
  engine.commands.add(Group::kGeneric, kGenericCommands);
}

}  // namespace rk
