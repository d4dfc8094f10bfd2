// LOCK.*: the commands' grammar and rows. Locks decides who gets a lock, and LockEdit stores it.

#include <algorithm>

#include "features/locks/clock_steps.hpp"
#include "features/locks/group.hpp"
#include "features/locks/inspection.hpp"
#include "features/locks/locks.hpp"
#include "types/common/duration.hpp"

namespace rk {
namespace {

Locks& locks_of(const Call& call) { return call.engine().feature<Locks>(); }

Result<std::string_view> parse_owner(std::string_view text) {
  static constexpr Error kNoOwner{"ERR owner must not be empty"};
  if (text.empty()) return kNoOwner;
  return text;
}

// owner lease
Result<LockRequest> parse_request(Argv keys, Args& args) {
  LockRequest request{.keys = keys};
  request.owner = RK_TRY(parse_owner(args.next()));
  request.terms.lease_ms = RK_TRY(parse_duration_ms(args.next(), "lease"));
  return request;
}

Status acquire(Call& call) {
  static constexpr Error kBadLimit{"ERR LIMIT must be a positive integer"};
  Args args(call.args_from(2));
  LockRequest request = RK_TRY(parse_request(call.args_from(1).first(1), args));
  LockTerms& terms = request.terms;
  while (args.more()) {
    if (RK_TRY(request.wait.take(args, call.now()))) continue;
    if (terms.mode.kind != LockMode::kCounted && args.take("SHARED")) {
      terms.mode = {LockMode::kShared};
    } else if (terms.mode.kind != LockMode::kShared && args.take("LIMIT", 1)) {
      terms.mode = {LockMode::kCounted, RK_TRY(parse_integer_between(args.next(), 1, INT64_MAX, kBadLimit))};
    } else if (args.take("REENTRANT")) {
      terms.reentrant = true;
    } else if (args.take("KEEPALIVE", 1)) {
      terms.keepalive_ms = RK_TRY(parse_duration_ms(args.next(), "KEEPALIVE"));
    } else {
      return err::kSyntax;
    }
  }
  RK_TRY(request.wait.check(call));
  return locks_of(call).acquire(call, request);
}

Status acquire_several(Call& call) {
  constexpr int64_t kMostKeys = 1024;
  static constexpr Error kBadCount{"ERR numkeys must be from 1 to 1024"};
  const size_t count = RK_TRY(parse_integer_between(call.arg(1), 1, kMostKeys, kBadCount));
  Args args(call.args_from(2));
  if (args.remaining() < count + 2) return err::kSyntax;
  const Argv named = args.next(count);
  std::vector<std::string_view> keys(named.begin(), named.end());
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());

  LockRequest request = RK_TRY(parse_request(keys, args));
  while (args.more()) {
    if (!RK_TRY(request.wait.take(args, call.now()))) return err::kSyntax;
  }
  RK_TRY(request.wait.check(call));
  return locks_of(call).acquire(call, request);
}

// owner ... [TOKEN n]
struct Claim {
  // The hold that it names, if there is one.
  std::optional<Holder> find_in(const std::optional<Lock>& lock) const {
    auto holder = lock ? lock->find_holder(owner) : std::nullopt;
    if (holder && token && *token != holder->token) holder.reset();
    return holder;
  }

  std::string_view owner;
  std::optional<int64_t> token;
};

Result<Claim> parse_claim(std::string_view owner, Args options) {
  Claim claim;
  claim.owner = RK_TRY(parse_owner(owner));
  if (options.take("TOKEN", 1)) claim.token = RK_TRY(parse_integer(options.next()));
  if (options.more()) return err::kSyntax;
  return claim;
}

Status extend(Call& call) {
  const int64_t lease_ms = RK_TRY(parse_duration_ms(call.arg(3), "lease"));
  const Claim claim = RK_TRY(parse_claim(call.arg(2), Args(call.args_from(4))));
  LockEdit edit(call, call.arg(1));
  const auto holder = claim.find_in(RK_TRY(edit.read()));
  if (holder) edit.lengthen_lease(claim.owner, *holder, call.now() + lease_ms);
  return call.reply().integer(holder.has_value());
}

Status release(Call& call) {
  const std::string_view key = call.arg(1);
  const Claim claim = RK_TRY(parse_claim(call.arg(2), Args(call.args_from(3))));
  // A release with a token may be a late retry, which must not end a newer wait.
  if (!claim.token) locks_of(call).give_up_places(call.db(), key, claim.owner);
  LockEdit edit(call, key);
  const auto holder = claim.find_in(RK_TRY(edit.read()));
  if (!holder) return call.reply().null();
  if (holder->holds > 1) {
    edit.set_holds(claim.owner, *holder, holder->holds - 1);
  } else {
    edit.remove_holder(claim.owner, *holder);
    locks_of(call).watchdogs().stop(call.db(), key, holder->token);
  }
  return call.reply().integer(holder->holds - 1);
}

constexpr uint32_t kChanges = kWrite | kFast | kRewritten;

// clang-format off
constexpr Command kCommands[] = {
    {"lock.acquire", acquire, min_words(4), kChanges | kGrows | kBlocks, {key(use::kReadUpdate)},
     "key owner lease [SHARED | LIMIT permits] [WAIT timeout [NOTIFY channel]] [REENTRANT] [KEEPALIVE max]",
     "Takes a lock for some milliseconds, and gives its fencing token."},
    {"lock.macquire", acquire_several, min_words(5), kWrite | kRewritten | kGrows | kBlocks,
     {counted_keys(use::kReadUpdate, 1)},
     "numkeys key [key ...] owner lease [WAIT timeout [NOTIFY channel]]",
     "Takes several locks or none, and gives their one fencing token."},
    {"lock.extend", extend, min_words(4), kChanges, {key(use::kUpdate)},
     "key owner lease [TOKEN token]", "Lengthens the lease of a lock that the owner holds."},
    {"lock.release", release, min_words(3), kChanges, {key(use::kPop)},
     "key owner [TOKEN token]", "Gives up one hold on a lock, or a place in its line."},
    {"lock.info", lock_info, exactly(2), kRead | kFast, {key(use::kRead)},
     "key", "Describes a lock, its holders and those who wait for it.", {.tips = tips::kVaries}},
    {"lock.list", lock_list, min_words(2), kRead, {},
     "cursor [MATCH pattern] [COUNT count]", "Lists the keys that hold locks, a page at a time.",
     {.tips = "nondeterministic_output request_policy:special response_policy:special"}},
};
// clang-format on

}  // namespace

void install_locks(Engine& engine) {
  engine.commands.add(kLockGroup, kCommands);
  engine.feature<Locks>();
  engine.feature<ClockSteps>();
  engine.keyspace.keep_plain([](const Entry& entry) {
    return entry.type() == Type::kHash && View<Hash>(&entry)->find(lock_field::kFormat).has_value();
  });
  engine.upkeep().evictor().protect([](const Entry& entry) { return Lock::in(entry).has_value(); });
}

}  // namespace rk
