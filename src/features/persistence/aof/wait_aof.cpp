// WAITAOF.

#include <set>

#include "features/persistence/aof/aof.hpp"
#include "features/persistence/parts.hpp"
#include "redkite/config/config.hpp"
#include "redkite/engine/session.hpp"
#include "redkite/engine/waiters.hpp"

namespace rk {
namespace {

// Syncs may end inside a command, so waiters try again at the end of the turn.
class SyncWaiters {
 public:
  explicit SyncWaiters(Engine& engine)
      : engine_(engine),
        timer_(engine.scheduler, [this] { retry(); }),
        on_sync_(engine.feature<Durability>().synced, [this] { wake(); }),
        on_replica_sync_(engine.feature<Durability>().replicas_synced, [this] { wake(); }) {}

  void add(const Session& session) { ids_.insert(session.id); }
  void remove(const Session& session) { ids_.erase(session.id); }

 private:
  void wake() {
    if (!ids_.empty()) timer_.start();
  }
  void retry() {
    for (const uint64_t id : std::exchange(ids_, {})) {
      Session* session = engine_.find_session(id);
      if (session != nullptr && session->blocked && (session->last_command->flags & kAwaitsAcks) != 0) {
        engine_.waiters().retry(*session);
      }
    }
  }

  Engine& engine_;
  std::set<uint64_t> ids_;
  Timer timer_;
  Subscription<&Durability::synced> on_sync_;
  Subscription<&Durability::replicas_synced> on_replica_sync_;
};

struct Copies {
  int64_t local;
  int64_t replicas;
};

Copies count_copies(const Call& call) {
  const Durability& durability = call.engine().feature<Durability>();
  const int64_t offset = call.session().last_write_offset;
  return {durability.synced_offset >= offset ? 1 : 0,
          durability.count_synced_replicas ? durability.count_synced_replicas(offset) : 0};
}

void answer(Call& call) {
  call.engine().feature<SyncWaiters>().remove(call.session());
  const Copies copies = count_copies(call);
  call.reply().array_of(copies.local, copies.replicas);
}

Status waitaof(Call& call) {
  static constexpr Error kOnReplica{
      "ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are just "
      "local and are not propagated."};
  static constexpr Error kNoAof{
      "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."};
  const int64_t local = RK_TRY(parse_integer_between(call.arg(1), 0, 1));
  const int64_t replicas = RK_TRY(parse_integer_between(call.arg(2), 0, INT64_MAX, err::kNotPositive));
  const int64_t timeout_ms = RK_TRY(parse_timeout_ms(call.arg(3), call.now()));
  if (*call.config().replicaof) return kOnReplica;
  if (local > 0 && !*call.config().appendonly) return kNoAof;

  const Copies copies = count_copies(call);
  if (copies.local >= local && copies.replicas >= replicas) {
    answer(call);
    return kOk;
  }
  if (copies.local < local) call.engine().feature<Aof>().sync_soon();
  call.engine().feature<SyncWaiters>().add(call.session());
  return call.wait({.timeout_ms = timeout_ms, .on_timeout = answer});
}

// clang-format off
constexpr Command kCommands[] = {
    {"waitaof", waitaof, exactly(4), kBlocks | kAwaitsAcks, {},
     "numlocal numreplicas timeout", "Waits until this client's writes are synced to disk, here or on replicas.",
     {.tips = "request_policy:all_shards response_policy:agg_min"}},
};
// clang-format on

}  // namespace

void install_wait_aof(Engine& engine) {
  engine.feature<SyncWaiters>();
  engine.commands.add(Group::kConnection, kCommands);
}

}  // namespace rk
