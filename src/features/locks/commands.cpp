// LOCK.*. A waiter is handed the lock by running its ACQUIRE again once the key has changed, and until then
// the free key refuses everyone else. So it makes no difference how the last holder's turn ended.

#include <algorithm>

#include "features/locks/duration.hpp"
#include "features/locks/fence.hpp"
#include "features/locks/group.hpp"
#include "features/locks/lock_value.hpp"
#include "features/locks/owner_index.hpp"
#include "features/locks/wait_queue.hpp"
#include "features/locks/watchdogs.hpp"
#include "redkite/engine/engine.hpp"
#include "redkite/engine/info.hpp"

namespace rk {
namespace {

constexpr Event kHset{"hset", kHashEvents};
constexpr Error kNotLock{"WRONGTYPE Key is not a valid lock"};

struct Locks {
  explicit Locks(Engine& engine)
      : engine(engine),
        fence(engine.feature<Fence>()),
        watchdogs(engine),
        on_info(engine.hooks.info, [this](Info& info) { report(info); }),
        on_reset(engine.hooks.reset_stats, [this] { grants = refusals = watchdogs.renewals = 0; }) {}

  void report(Info& info) const;

  Engine& engine;
  Fence& fence;
  Watchdogs watchdogs;
  OwnerIndex waiting_owners;
  uint64_t grants = 0;
  uint64_t refusals = 0;
  Subscription<&Hooks::info> on_info;
  Subscription<&Hooks::reset_stats> on_reset;
};

Locks& locks_of(const Call& call) { return call.engine().feature<Locks>(); }

// Other commands may be blocked on the same key.
bool waits_for_lock(const Session* session) { return session->last_command->is_in(kLockGroup); }

void Locks::report(Info& info) const {
  if (!info.wants(kLocksSection)) return;
  info.add_counter(kLocksSection, "lock_grants", grants);
  info.add_counter(kLocksSection, "lock_refusals", refusals);
  info.add(kLocksSection, "lock_waiters", std::ranges::count_if(engine.waiters().sessions(), waits_for_lock));
  info.add(kLocksSection, "lock_watchdogs", watchdogs.size());
  info.add_counter(kLocksSection, "lock_renewals", watchdogs.renewals);
  info.add(kLocksSection, "last_fencing_token", fence.last());
}

const Waiters::Queue& line_at_key(const Call& call) {
  static const Waiters::Queue nobody;
  const Waiters::Queue* line = call.engine().waiters().queue(call.db(), call.arg(1));
  return line != nullptr ? *line : nobody;
}

bool is_next_in_line(const Call& call) {
  const Waiters::Queue& line = line_at_key(call);
  const auto first = std::ranges::find_if(line, waits_for_lock);
  return first == line.end() || *first == &call.session();
}

// A client that has retried on a new connection must not queue up behind itself.
void wake_same_owner(const Call& call) {
  if (line_at_key(call).empty()) return;
  Waiters& waiters = call.engine().waiters();
  locks_of(call).waiting_owners.for_each_candidate(call.arg(1), call.arg(2), [&](Session& other) {
    if (&other == &call.session() || !other.blocked || other.db != call.db() || !waits_for_lock(&other))
      return;
    const Argv words = waiters.words_of(other);
    if (words[1] == call.arg(1) && words[2] == call.arg(2)) waiters.wake_out_of_turn(other, call.arg(1));
  });
}

// Nothing if the key is absent.
Result<std::optional<Lock>> lock_in(const Hash& hash) {
  if (!hash.exists()) return std::optional<Lock>();
  if (const auto lock = Lock::in(*hash.entry())) return lock;
  return kNotLock;
}

Result<std::string_view> parse_owner(std::string_view text) {
  static constexpr Error kNoOwner{"ERR owner must not be empty"};
  if (text.empty()) return kNoOwner;
  return text;
}

void set_holds(Call& call, Edit<Hash>& hash, int64_t holds) {
  hash->set({Lock::kHoldsField, NumberText(holds)});
  hash.mention(Lock::kHoldsField);
  call.replay_as("HSET", call.arg(1), Lock::kHoldsField, holds);
}

void set_lease(Call& call, Edit<Hash>& hash, UnixMs deadline) {
  hash.then(event::kExpire);
  hash->set_deadline(deadline);
  call.replay_as("PEXPIREAT", call.arg(1), deadline);
}

void lengthen_lease(Call& call, Edit<Hash>& hash, int64_t lease_ms) {
  if (call.now() + lease_ms > hash->deadline()) set_lease(call, hash, call.now() + lease_ms);
}

// owner lease [WAIT timeout] [REENTRANT] [KEEPALIVE max]
struct Acquisition {
  std::string_view owner;
  int64_t lease_ms = 0;
  std::optional<int64_t> wait_ms;
  std::optional<int64_t> keepalive_ms;
  bool reentrant = false;
};

Result<Acquisition> parse_acquisition(const Call& call) {
  Acquisition wanted;
  wanted.owner = RK_TRY(parse_owner(call.arg(2)));
  wanted.lease_ms = RK_TRY(parse_duration_ms(call.arg(3), "lease"));
  for (Args args(call.args_from(4)); args.more();) {
    if (args.take("REENTRANT")) {
      wanted.reentrant = true;
    } else if (args.take("WAIT", 1)) {
      wanted.wait_ms = RK_TRY(parse_timeout_ms(args.next(), call.now()));
    } else if (args.take("KEEPALIVE", 1)) {
      wanted.keepalive_ms = RK_TRY(parse_duration_ms(args.next(), "KEEPALIVE"));
    } else {
      return err::kSyntax;
    }
  }
  return wanted;
}

int64_t grant(Call& call, Edit<Hash>& hash, const Acquisition& wanted) {
  Locks& locks = locks_of(call);
  const int64_t token = locks.fence.next();
  const NumberText token_text(token);
  const Element fields[] = {{Lock::kMarkField, Lock::kMark},
                            {Lock::kOwnerField, wanted.owner},
                            {Lock::kTokenField, token_text},
                            {Lock::kHoldsField, "1"}};
  hash->load(fields, std::size(fields));
  for (const Element& field : fields) hash.mention(field.name);
  call.replay_as("HSET", call.arg(1), Lock::kMarkField, Lock::kMark, Lock::kOwnerField, wanted.owner,
                 Lock::kTokenField, token_text, Lock::kHoldsField, "1");
  set_lease(call, hash, call.now() + wanted.lease_ms);
  ++locks.grants;
  wake_same_owner(call);
  return token;
}

void refuse(Call& call) {
  ++locks_of(call).refusals;
  call.reply().null();
}

Status acquire(Call& call) {
  const Acquisition wanted = RK_TRY(parse_acquisition(call));
  if (is_woken_while_suspended(call)) return wait_in_queue(call, wanted.wait_ms, refuse);
  auto hash = RK_TRY(call.edit<Hash>(call.arg(1), kHset));
  const auto lock = RK_TRY(lock_in(*hash));
  if (lock ? lock->owner != wanted.owner : !is_next_in_line(call)) {
    if (wanted.wait_ms && call.origin() == Origin::kClient)
      locks_of(call).waiting_owners.list(call.session(), call.arg(1), wanted.owner);
    return wait_in_queue(call, wanted.wait_ms, refuse);
  }
  if (call.origin() == Origin::kRetry) RK_TRY(admit_unprompted_write(call));

  if (lock && wanted.reentrant) {
    if (lock->holds == INT64_MAX) return err::kOverflow;
    set_holds(call, hash, lock->holds + 1);
  }
  if (lock) lengthen_lease(call, hash, wanted.lease_ms);
  const int64_t token = lock ? lock->token : grant(call, hash, wanted);
  if (wanted.keepalive_ms) {
    locks_of(call).watchdogs.start(call, {token, wanted.lease_ms, call.now() + *wanted.keepalive_ms});
  }
  return call.reply().integer(token);
}

// owner ... [TOKEN n]
struct Holder {
  bool holds(const std::optional<Lock>& lock) const {
    return lock && lock->owner == owner && token.value_or(lock->token) == lock->token;
  }

  std::string_view owner;
  std::optional<int64_t> token;
};

Result<Holder> parse_holder(std::string_view owner, Args options) {
  Holder holder;
  holder.owner = RK_TRY(parse_owner(owner));
  if (options.take("TOKEN", 1)) holder.token = RK_TRY(parse_integer(options.next()));
  if (options.more()) return err::kSyntax;
  return holder;
}

Status extend(Call& call) {
  const int64_t lease_ms = RK_TRY(parse_duration_ms(call.arg(3), "lease"));
  const Holder holder = RK_TRY(parse_holder(call.arg(2), Args(call.args_from(4))));
  auto hash = RK_TRY(call.edit<Hash>(call.arg(1), event::kExpire));
  const bool held = holder.holds(RK_TRY(lock_in(*hash)));
  if (held) lengthen_lease(call, hash, lease_ms);
  return call.reply().integer(held);
}

Status release(Call& call) {
  const Holder holder = RK_TRY(parse_holder(call.arg(2), Args(call.args_from(3))));
  auto hash = RK_TRY(call.edit<Hash>(call.arg(1), kHset));
  const auto lock = RK_TRY(lock_in(*hash));
  if (!holder.holds(lock)) return call.reply().null();
  if (lock->holds > 1) {
    set_holds(call, hash, lock->holds - 1);
  } else {
    hash.announce_as(event::kDel);
    hash.erase();
    call.replay_as("DEL", call.arg(1));
    locks_of(call).watchdogs.stop(call.db(), call.arg(1), lock->token);
  }
  return call.reply().integer(lock->holds - 1);
}

Status describe(Call& call) {
  const auto hash = RK_TRY(call.read<Hash>(call.arg(1)));
  const auto lock = RK_TRY(lock_in(*hash));
  Reply& reply = call.reply();
  if (!lock) return reply.null();
  reply.map(5);
  reply.field("owner", lock->owner);
  reply.field("token", lock->token);
  reply.field("holds", lock->holds);
  reply.field("ttl", hash->deadline() - call.now());
  return reply.field("waiters", std::ranges::count_if(line_at_key(call), waits_for_lock));
}

constexpr uint32_t kChanges = kWrite | kFast | kRewritten;

// clang-format off
constexpr Command kCommands[] = {
    {"lock.acquire", acquire, min_words(4), kChanges | kGrows | kBlocks, {key(use::kReadUpdate)},
     "key owner lease [WAIT timeout] [REENTRANT] [KEEPALIVE max]",
     "Takes a lock for some milliseconds, and gives its fencing token."},
    {"lock.extend", extend, min_words(4), kChanges, {key(use::kUpdate)},
     "key owner lease [TOKEN token]", "Lengthens the lease of a lock that the owner holds."},
    {"lock.release", release, min_words(3), kChanges, {key(use::kPop)},
     "key owner [TOKEN token]", "Gives up one hold on a lock. The last passes it to the next waiter."},
    {"lock.info", describe, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Gives a lock's owner, token, holds, time to live and number of waiters.",
     {.tips = tips::kVaries}},
};
// clang-format on

}  // namespace

void install_locks(Engine& engine) {
  engine.commands.add(kLockGroup, kCommands);
  engine.feature<Locks>();
  engine.feature<QueuesAfterSuspension>();
  engine.upkeep().evictor().protect([](const Entry& entry) { return Lock::in(entry).has_value(); });
}

}  // namespace rk
